// The passes of a softmax over groups of edges. Lanes span the columns of a row, and the last
// vector is moved back to end with it.
#include "kernel/core/cpu/vector/exp.h"
#include "kernel/message/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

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
    if (scores.edge.data) __builtin_prefetch(Row(scores.edge, edge + kLookahead));
  }

  V Sum(uint32_t edge, V rhs) const {
    const V sum = Load<kLanes>(Row(scores.lhs, edge)) + rhs;
    return scores.edge.data ? sum + Load<kLanes>(Row(scores.edge, edge)) : sum;
  }

  V Slope(V sum) const { return sum > 0 ? Splat<kLanes>(Acc{1}) : Splat<kLanes>(negative_slope); }

  // Written as a select, so that no FMA fuses the product with the subtraction of the maximum. The
  // rounding error of a huge score would then become the exponent.
  V LeakyRelu(V sum) const { return sum > 0 ? sum : sum * negative_slope; }

  V Score(uint32_t edge) const {
    if (!scores.rhs.data) return Load<kLanes>(Row(scores.lhs, edge));
    return LeakyRelu(Sum(edge, Load<kLanes>(Row(scores.rhs, edge))));
  }

  // A group of nothing but -inf is not shifted, so that all its terms are 0.
  static V Term(V score, V maximum) {
    return ExpOfNonPositive<Acc, kLanes>(score - (maximum == -kInfinity ? V{} : maximum));
  }

  static V Normalize(V term, V sum) { return sum == 0 ? V{} : term / sum; }

  void Statistics(int num_groups, const uint32_t* offsets, Acc* out, Acc* weights) const {
    for (int group = 0; group < num_groups; ++group, out += 2 * width) {
      const uint32_t begin = offsets[group], end = offsets[group + 1];
      V maximum = Splat<kLanes>(-kInfinity), sum = {};
      for (uint32_t edge = begin; edge < end; ++edge) {
        PrefetchAhead(edge);
        maximum = MaxOrMin<true>(Score(edge), maximum);
      }
      for (uint32_t edge = begin; edge < end; ++edge) {
        const V term = Term(Score(edge), maximum);
        sum += term;
        if (weights) Store(term, weights + edge * width + first);
      }
      for (uint32_t edge = begin; weights && edge < end; ++edge) {
        Acc* weight = weights + edge * width + first;
        Store(Normalize(Load<kLanes>(weight), sum), weight);
      }
      Store(maximum, out + first);
      Store(sum, out + width + first);
    }
  }

  void Weights(int num_edges, const uint32_t* groups, const Acc* statistics, Acc* weights) const {
    for (int edge = 0; edge < num_edges; ++edge) {
      PrefetchAhead(edge);
      const Acc* ahead = statistics + groups[edge + kLookahead] * width * 2 + first;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + width);
      const Acc* own = statistics + groups[edge] * width * 2 + first;
      Store(Normalize(Term(Score(edge), Load<kLanes>(own)), Load<kLanes>(own + width)),
            weights + edge * width + first);
    }
  }

  // With w an edge's weight before dropout, d its dropout factor and g the result's gradient, its
  // score's gradient is slope * w * (d * dot(g, feat) - dot(g, out)).
  void Gradients(const AttentionBatch batch) const {
    const auto record_of = [&](int edge) {
      return static_cast<const Acc*>(batch.records) +
             batch.destinations[edge] * width * kRecordFields + first;
    };
    const auto gradient_of = [&](int edge) {
      return static_cast<Acc*>(batch.score_gradients) + batch.positions[edge] * width + first;
    };
    for (int edge = 0; edge < batch.num_edges; ++edge) {
      PrefetchAhead(edge);
      const Acc *ahead = record_of(edge + kLookahead), *record = record_of(edge);
      Unrolled<kRecordFields>([&](int field) { __builtin_prefetch(ahead + field * width); });
      __builtin_prefetch(gradient_of(edge + kLookahead), 1);
      const auto read = [&](RecordField field) { return Load<kLanes>(record + field * width); };

      const int64_t at = edge * width + first;
      const V sum = Sum(edge, read(kRecordScore)), slope = Slope(sum);
      const V weight = Normalize(Term(LeakyRelu(sum), read(kRecordMaximum)), read(kRecordSum));
      const V mask = Load<kLanes>(static_cast<const Acc*>(batch.mask) + at);
      const V dot = Load<kLanes>(static_cast<const Acc*>(batch.dots) + at);
      Store(slope * weight * (mask * dot - read(kRecordOutDot)), gradient_of(edge));
      Store(weight * mask, static_cast<Acc*>(batch.weights) + at);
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
                       void* statistics, void* weights) {
  DispatchFloat(scores.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    ForEachColumns<decltype(type)>(scores, [=](const auto& columns) {
      columns.Statistics(num_groups, offsets, static_cast<Acc*>(statistics),
                         static_cast<Acc*>(weights));
    });
  });
}

void SoftmaxWeights(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                    const void* statistics, void* weights) {
  DispatchFloat(scores.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    ForEachColumns<decltype(type)>(scores, [=](const auto& columns) {
      columns.Weights(num_edges, groups, static_cast<const Acc*>(statistics),
                      static_cast<Acc*>(weights));
    });
  });
}

void AttentionGradients(const ScoreBatch& scores, const AttentionBatch& batch) {
  DispatchFloat(scores.dtype, [&](auto type) {
    ForEachColumns<decltype(type)>(scores, [&](const auto& columns) { columns.Gradients(batch); });
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
