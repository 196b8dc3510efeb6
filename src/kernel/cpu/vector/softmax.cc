// The two passes of a softmax over groups of edges. Lanes span the columns of a row, and the last
// vector is moved back to end with it.
#include "kernel/cpu/vector/entry_points.h"
#include "kernel/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// e^x for x <= 0 or NaN. Results below the smallest normal number are 0.
template <class Acc, int kLanes>
inline Vector<Acc, kLanes> ExpOfNonPositive(Vector<Acc, kLanes> x) {
  if constexpr (sizeof(Acc) == 8) {
    double values[kLanes];
    Store(x, values);
    for (double& value : values) value = __builtin_exp(value);
    return Load<kLanes>(values);
  } else {
    using V = Vector<float, kLanes>;
    // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n to an integer and leaves it in the low bits.
    const V shifted = x * 1.44269504f + 0x1.8p23f;
    const V n = shifted - 0x1.8p23f;
    const V r = x - n * 0.693359375f + n * 2.12194440e-4f;  // ln 2 in two parts, the first exact.
    V series = Splat<kLanes>(1.0f / 5040);
    constexpr float kTaylor[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
    Unrolled<7>([&](int i) { series = series * r + kTaylor[i]; });
    const V power = BitCast<V>((BitCast<Vector<uint32_t, kLanes>>(shifted) + 127) << 23);
    return x < -87.0f ? V{} : series * power;
  }
}

// kLanes columns of a batch's scores.
template <class T, int kLanes>
struct Columns {
  using Acc = Accumulator<T>;
  using V = Vector<Acc, kLanes>;

  const T* Row(const RowSource& source, uint32_t edge) const {
    return static_cast<const T*>(source.data) + source.rows[edge] * width + first;
  }

  void PrefetchAhead(uint32_t edge) const {
    __builtin_prefetch(Row(scores.lhs, edge + kLookahead));
    if (scores.rhs.data) __builtin_prefetch(Row(scores.rhs, edge + kLookahead));
  }

  V Score(uint32_t edge, V* slope = nullptr) const {
    const V lhs = Load<kLanes>(Row(scores.lhs, edge));
    if (!scores.rhs.data) return lhs;
    const V sum = lhs + Load<kLanes>(Row(scores.rhs, edge));
    const V factor = sum > 0 ? Splat<kLanes>(Acc{1}) : Splat<kLanes>(negative_slope);
    if (slope) *slope = factor;
    return sum * factor;
  }

  // A group of nothing but -inf is not shifted, so that all its terms are 0.
  static V Term(V score, V maximum) {
    return ExpOfNonPositive<Acc, kLanes>(score - (maximum == -kInfinity ? V{} : maximum));
  }

  void Statistics(int num_groups, const uint32_t* offsets, Acc* out) const {
    for (int group = 0; group < num_groups; ++group, out += 2 * width) {
      V maximum = Splat<kLanes>(-kInfinity), sum = {};
      for (uint32_t edge = offsets[group]; edge < offsets[group + 1]; ++edge) {
        PrefetchAhead(edge);
        maximum = Extreme<true>(Score(edge), maximum);
      }
      for (uint32_t edge = offsets[group]; edge < offsets[group + 1]; ++edge) {
        sum += Term(Score(edge), maximum);
      }
      Store(maximum, out + first);
      Store(sum, out + width + first);
    }
  }

  void Weights(int num_edges, const uint32_t* groups, const Acc* statistics, Acc* weights,
               Acc* slopes) const {
    for (int edge = 0; edge < num_edges; ++edge) {
      PrefetchAhead(edge);
      const Acc* ahead = statistics + groups[edge + kLookahead] * 2 * width + first;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + width);
      const Acc* own = statistics + groups[edge] * 2 * width + first;
      V slope = {};
      const V term = Term(Score(edge, &slope), Load<kLanes>(own)), sum = Load<kLanes>(own + width);
      Store(sum == 0 ? V{} : term / sum, weights + edge * width + first);
      if (slopes) Store(slope, slopes + edge * width + first);
    }
  }

  static constexpr Acc kInfinity = __builtin_inff();

  const ScoreBatch scores;
  const int64_t first;
  const int64_t width = scores.lhs.width;
  const Acc negative_slope = static_cast<Acc>(scores.negative_slope);
};

template <class T, int kLanes = kNativeLanes<Accumulator<T>>, class Body>
[[gnu::flatten]] void ForEachColumns(const ScoreBatch& scores, Body body) {
  const int64_t width = scores.lhs.width;
  if constexpr (kLanes > 1) {
    if (width < kLanes) {
      return ForEachColumns<T, kNarrowerLanes<Accumulator<T>, kLanes>>(scores, body);
    }
  }
  for (int64_t first = 0; first < width; first += kLanes) {
    body(Columns<T, kLanes>{scores, first + kLanes <= width ? first : width - kLanes});
  }
}

}  // namespace

void SoftmaxStatistics(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                       void* statistics) {
  DispatchFloat(scores.dtype, [&](auto type) {
    using T = decltype(type);
    ForEachColumns<T>(scores, [=](const auto& columns) {
      columns.Statistics(num_groups, offsets, static_cast<Accumulator<T>*>(statistics));
    });
  });
}

void SoftmaxWeights(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                    const void* statistics, void* weights, void* slopes) {
  DispatchFloat(scores.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    ForEachColumns<decltype(type)>(scores, [=](const auto& columns) {
      columns.Weights(num_edges, groups, static_cast<const Acc*>(statistics),
                      static_cast<Acc*>(weights), static_cast<Acc*>(slopes));
    });
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
