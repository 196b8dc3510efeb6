#include "kernel/core/cpu/vector/exp.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

template <class Acc>
struct Row {
  static constexpr int kLanes = kNativeLanes<Acc>;
  static constexpr Acc kInfinity = __builtin_inf();
  using V = Vector<Acc, kLanes>;

  static V Exp(V x) { return ExpOfNonPositive<Acc, kLanes>(x); }

  // log(1 + x) on [0, 1], as 2 atanh(z) with z at most a third.
  static V Log1p(V x) {
    constexpr int kTerms = sizeof(Acc) == 8 ? 17 : 8;
    const V z = x / (2 + x);
    V series = {};
    Unrolled<kTerms>([&](int i) { series = series * (z * z) + Acc{2} / (2 * (kTerms - i) - 1); });
    return z * series;
  }

  // Returns softplus(x), and leaves its derivative in x.
  static V Softplus(V& x) {
    const V small = Exp(x > 0 ? -x : x), value = (x > 0 ? x : V{}) + Log1p(small);
    x = (x > 0 ? Splat<kLanes>(Acc{1}) : small) / (1 + small);
    return value;
  }

  static Acc Total(V vector) {
    Acc total = 0;
    Unrolled<kLanes>([&](int i) { total += vector[i]; });
    return total;
  }

  // Replaces each vector of negatives by function(it).
  template <class Function>
  void Map(Function function) const {
    for (int64_t i = 0; i < count; i += kLanes)
      Store(function(Load<kLanes>(negatives + i)), negatives + i);
  }

  Acc Maximum(Acc least) const {
    V best = Splat<kLanes>(least);
    Map([&](V x) { return best = x > best ? x : best, x; });
    Unrolled<kLanes>([&](int i) { least = best[i] > least ? best[i] : least; });
    return least;
  }

  void Scale(Acc factor) const {
    Map([&](V x) { return x * factor; });
  }

  Acc Softmax(Acc& positive, Acc upstream) const {
    const Acc maximum = Maximum(positive), own = Exp(Splat<kLanes>(positive - maximum))[0];
    V sums = {};
    Map([&](V x) { return x = Exp(x - maximum), sums += x, x; });
    const Acc others = Total(sums), loss = __builtin_log1p(own - 1 + others) + (maximum - positive);
    Scale(upstream / (own + others));
    positive = -upstream * others / (own + others);
    return loss;
  }

  Acc Weighted(const Loss& loss, Acc& positive, Acc upstream) const {
    const bool is_logistic = loss.kind == Loss::kLogistic;
    const Acc temperature = loss.temperature, shift = static_cast<Acc>(loss.margin) - positive;
    const Acc maximum = temperature == 0 ? 0 : Maximum(-kInfinity);
    V weights = {}, losses = {}, slopes = {};
    Map([&](V x) {
      const V any = temperature == 0 ? Splat<kLanes>(Acc{1}) : Exp(temperature * (x - maximum));
      const V weight = x == -kInfinity ? V{} : any, excess = x + shift;
      weights += weight;
      losses += weight * (is_logistic ? Softplus(x) : (excess < 0 ? V{} : excess));
      const V slope = is_logistic ? weight * x : (excess > 0 ? weight : V{});
      slopes += slope;
      return slope;
    });
    const Acc total = Total(weights), scale = total == 0 ? 0 : (is_logistic ? Acc{0.5} : 1) / total;
    Scale(upstream * scale);
    if (!is_logistic) return positive = -upstream * scale * Total(slopes), scale * Total(losses);
    V opposite = Splat<kLanes>(-positive);
    const Acc own = Softplus(opposite)[0];
    positive = -upstream * opposite[0] / 2;
    return own / 2 + scale * Total(losses);
  }

  Acc* negatives;
  int64_t count;
};

template <class Acc>
[[gnu::flatten]] double Rank(const Loss& loss, const RankedRow& ranked) {
  const Row<Acc> row = {static_cast<Acc*>(ranked.negatives), ranked.count};
  Acc& positive = *static_cast<Acc*>(ranked.positive);
  return loss.kind == Loss::kSoftmax ? row.Softmax(positive, ranked.upstream)
                                     : row.Weighted(loss, positive, ranked.upstream);
}

}  // namespace

double RankingLossRow(const Loss& loss, const RankedRow& row) {
  return row.dtype == DType::kFloat64 ? Rank<double>(loss, row) : Rank<float>(loss, row);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
