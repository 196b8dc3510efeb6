// Reduces messages group by group. A tile of the result stays in registers while the group's edges
// stream by, and rows are prefetched a fixed number of edges ahead, across the ends of groups.
//
// The loops are bound by memory-level parallelism, and so by how many edges fit the processor's
// reorder buffer: every instruction saved for an edge counts.
//
// Any width is covered without masks: the last vector of a run is moved back to end with the run,
// and the lanes that it shares with its neighbour get the same result twice.
#include "kernel/core/cpu/vector/lanes.h"
#include "kernel/message/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

enum class Fold { kSum, kGatedSum, kMaskedSum, kMax, kMin, kArgMax, kArgMin };

constexpr bool IsSum(Fold fold) { return fold <= Fold::kMaskedSum; }

// Where a tile lies, in elements: within a row of each array, and its last vector within itself.
struct Tile {
  int64_t lhs;
  int64_t rhs;
  int64_t out;
  int64_t last;
};

struct Results {
  void* values;
  uint32_t* argmax;
};

// One operand's part of a tile.
template <class T, int kLanes, int kVectors>
class TileReader {
 public:
  using V = Vector<Accumulator<T>, kLanes>;

  TileReader(const RowSource& source, int64_t start, int64_t last)
      : data_(static_cast<const T*>(source.data) + start),
        rows_(source.rows),
        width_(source.width),
        last_(last) {}

  int64_t RowOffset(int64_t edge) const { return rows_[edge] * width_; }
  int64_t Place(int vector) const { return vector == kVectors - 1 ? last_ : vector * kLanes; }

  const T* Row(int64_t edge) const { return data_ + RowOffset(edge); }

  [[gnu::always_inline]] void PrefetchAhead(int64_t edge, bool steps) const {
    const T* ahead = Row(edge + kLookahead);
    steps ? Prefetch(ahead, kVectors * kLanes * sizeof(T)) : __builtin_prefetch(ahead);
  }

  [[gnu::always_inline]] void Read(int64_t edge, bool steps, V* out) const {
    PrefetchAhead(edge, steps);
    const T* row = Row(edge);
    if (steps) {
      Unrolled<kVectors>([&](int i) { out[i] = Load<kLanes>(row + Place(i)); });
    } else {
      const V value = Splat<kLanes>(Load<1>(row));
      Unrolled<kVectors>([&](int i) { out[i] = value; });
    }
  }

 private:
  const T* data_;
  const uint32_t* rows_;
  int64_t width_;
  int64_t last_;
};

// The operation is chosen per edge. The branch is always predicted, it costs little beside reading
// two rows, and it saves compiling every kernel a dozen times over.
template <int kVectors, class V>
[[gnu::always_inline]] inline void Combine(BinaryOp op, V* lhs, const V* rhs) {
  if (op == BinaryOp::kMul) {
    Unrolled<kVectors>([&](int i) { lhs[i] *= rhs[i]; });
  } else if (op == BinaryOp::kAdd) {
    Unrolled<kVectors>([&](int i) { lhs[i] += rhs[i]; });
  } else if (op == BinaryOp::kAddRelu) {
    Unrolled<kVectors>([&](int i) { lhs[i] = lhs[i] + rhs[i] < 0 ? V{} : lhs[i] + rhs[i]; });
  } else if (op == BinaryOp::kSub) {
    Unrolled<kVectors>([&](int i) { lhs[i] -= rhs[i]; });
  } else {
    Unrolled<kVectors>([&](int i) { lhs[i] /= rhs[i]; });
  }
}

// Unless kGeneral, the message is a copy of lhs, and only sums apply factors. The tile may then
// span several runs of kRunVectors, each with a factor of its own.
template <class T, Fold kFold, bool kGeneral, int kLanes, int kVectors, int kRunVectors = kVectors>
[[gnu::noinline, gnu::flatten]] void ReduceTile(const EdgeBatch& shared_batch, Tile tile,
                                                Results results) {
  using Acc = Accumulator<T>;
  using V = Vector<Acc, kLanes>;
  using Position = std::conditional_t<sizeof(Acc) == 8, int64_t, int32_t>;
  using Positions = Vector<Position, kLanes>;
  constexpr bool kIsSum = IsSum(kFold);
  constexpr bool kIsMax = kFold == Fold::kMax || kFold == Fold::kArgMax;
  constexpr bool kIsArg = kFold == Fold::kArgMax || kFold == Fold::kArgMin;
  constexpr Acc kInfinity = __builtin_inff();

  const EdgeBatch batch = shared_batch;  // A copy, which stores to the results cannot alias.
  const TileReader<T, kLanes, kVectors> lhs(batch.lhs, tile.lhs, tile.last);
  const TileReader<T, kLanes, kVectors> rhs(batch.rhs, tile.rhs, tile.last);
  const auto* factors = static_cast<const Acc*>(batch.factors);
  if (batch.factors_per_edge > 1) factors += tile.out / batch.run_length;
  const auto* divisors = static_cast<const Acc*>(batch.divisors);
  const auto position_of = [&](int64_t edge) {
    return Splat<kLanes>(static_cast<Position>(batch.positions[edge]));
  };

  for (int group = 0; group < batch.num_groups; ++group) {
    const int64_t begin = batch.offsets[group], end = batch.offsets[group + 1];
    const Acc start = kIsSum || begin == end ? 0 : kIsMax ? -kInfinity : kInfinity;
    V totals[kVectors];
    Positions argmax[kVectors];
    Unrolled<kVectors>([&](int i) { totals[i] = Splat<kLanes>(start); });
    if constexpr (kIsArg) Unrolled<kVectors>([&](int i) { argmax[i] = position_of(begin); });

    int64_t edge = begin;
    if (kFold == Fold::kSum && !kGeneral && batch.is_small_copy) {
      for (; edge < end; ++edge) {
        __builtin_prefetch(lhs.Row(edge + kLookahead));
        const T* row = lhs.Row(edge);
        Unrolled<kVectors>([&](int i) { totals[i] += Load<kLanes>(row + lhs.Place(i)); });
      }
    }
    for (; edge < end; ++edge) {
      PrefetchUpcoming(batch, edge);
      if constexpr (!kGeneral) lhs.PrefetchAhead(edge, /*steps=*/true);
      // A copy is read vector by vector, so that all registers are left to the totals.
      const T* row = kGeneral ? nullptr : lhs.Row(edge);
      V combined[kVectors];
      if constexpr (kGeneral) {
        lhs.Read(edge, batch.lhs.steps, combined);
        if (batch.op != BinaryOp::kCopy) {
          V other[kVectors];
          rhs.Read(edge, batch.rhs.steps, other);
          Combine<kVectors>(batch.op, combined, other);
        }
      }
      if constexpr (kFold == Fold::kGatedSum) {
        const TileReader<T, kLanes, kVectors> upstream(batch.upstream, tile.lhs, tile.last);
        V gradient[kVectors];
        upstream.Read(edge, batch.lhs.steps, gradient);
        Unrolled<kVectors>([&](int i) { combined[i] = combined[i] > 0 ? gradient[i] : V{}; });
      }
      if constexpr (kFold == Fold::kMaskedSum) {
        Prefetch(batch.mask + tile.lhs + lhs.RowOffset(edge + kLookahead),
                 kVectors * kLanes * sizeof(uint32_t));
      }

      Unrolled<kVectors>([&](int i) {
        const V total = totals[i];
        V x = kGeneral ? combined[i] : Load<kLanes>(row + lhs.Place(i));
        if (kIsSum || (kGeneral && factors)) {
          x *= factors[edge * batch.factors_per_edge + i / kRunVectors];
        }
        if constexpr (kFold == Fold::kMaskedSum) {
          const uint32_t* mask = batch.mask + tile.lhs + lhs.RowOffset(edge) + lhs.Place(i);
          x = Convert<Position, kLanes>(Load<kLanes>(mask)) == position_of(edge) ? x : V{};
        }
        if constexpr (kIsSum) {
          totals[i] = total + x;
        } else if constexpr (kIsArg) {
          // NaN propagates: the first one is selected, and never replaced.
          const auto is_better = ((kIsMax ? x <= total : x >= total) == 0) & (total == total);
          totals[i] = is_better ? x : total;
          argmax[i] = is_better ? position_of(edge) : argmax[i];
        } else {
          totals[i] = MaxOrMin<kIsMax>(x, total);
        }
      });
    }

    if (kIsSum && divisors) Unrolled<kVectors>([&](int i) { totals[i] /= divisors[group]; });
    const int64_t offset = group * batch.out_stride + tile.out;
    Acc* values = static_cast<Acc*>(results.values) + offset;
    if (batch.streams) {
      Unrolled<kVectors>([&](int i) { Stream(totals[i], values + i * kLanes); });
      continue;
    }
    Unrolled<kVectors>([&](int i) {
      Store(totals[i], values + lhs.Place(i));
      if constexpr (kIsArg) {
        Store(Convert<uint32_t, kLanes>(argmax[i]), results.argmax + offset + lhs.Place(i));
      }
    });
  }
}

// The widest tile worth compiling. Copies are the hot case and need few spare registers.
template <class T, Fold kFold, bool kGeneral, int kLanes>
constexpr int MaxVectors() {
  if (kLanes == 1) return kMinLanes<Accumulator<T>> - 1;
  if (kLanes < kNativeLanes<Accumulator<T>>) return 2;
  const bool is_extreme = kFold == Fold::kMax || kFold == Fold::kMin;
  return !kGeneral && (kFold == Fold::kSum || (is_extreme && std::is_same_v<T, float>)) ? 8 : 4;
}

// Covers each run with equal tiles of the widest vectors that fit in it.
template <class T, Fold kFold, bool kGeneral, int kLanes = kNativeLanes<Accumulator<T>>>
void ReduceRuns(const EdgeBatch& batch, Results results) {
  if constexpr (kLanes > 1) {
    constexpr int kNarrower = kNarrowerLanes<Accumulator<T>, kLanes>;
    if (batch.run_length < kLanes) return ReduceRuns<T, kFold, kGeneral, kNarrower>(batch, results);
  }
  constexpr int kMaxVectors = MaxVectors<T, kFold, kGeneral, kLanes>();
  const int64_t run_length = batch.run_length;
  const int64_t vectors = (run_length + kLanes - 1) / kLanes;
  const int64_t tiles = (vectors + kMaxVectors - 1) / kMaxVectors;
  for (int64_t run = 0; run < batch.num_runs; ++run) {
    for (int64_t i = 0; i < tiles; ++i) {
      const int64_t begin = vectors * i / tiles * kLanes, end = vectors * (i + 1) / tiles * kLanes;
      const Tile tile = {batch.lhs.run_starts[run] + (batch.lhs.steps ? begin : 0),
                         batch.rhs.run_starts[run] + (batch.rhs.steps ? begin : 0),
                         run * run_length + begin,
                         (i + 1 == tiles ? run_length : end) - kLanes - begin};
      WithConstant<kMaxVectors>((end - begin) / kLanes, [&](auto count) {
        ReduceTile<T, kFold, kGeneral, kLanes, count>(batch, tile, results);
      });
    }
  }
}

// Sums several short runs of whole vectors at once, as in attention, if the batch has such runs.
template <class T, int kRunVectors, int kLanes = kNativeLanes<T>>
bool SumShortRuns(const EdgeBatch& batch, Results results) {
  constexpr int kMaxRuns = MaxVectors<T, Fold::kSum, false, kNativeLanes<T>>() / kRunVectors;
  if (batch.factors_per_edge == 1 || batch.run_length != kRunVectors * kLanes) return false;
  for (int64_t run = 0; run < batch.num_runs; run += kMaxRuns) {
    const int64_t left = batch.num_runs - run, start = run * batch.run_length;
    WithConstant<kMaxRuns>(left < kMaxRuns ? left : kMaxRuns, [&](auto runs) {
      constexpr int kVectors = runs * kRunVectors;
      ReduceTile<T, Fold::kSum, false, kLanes, kVectors, kRunVectors>(
          batch, {start, 0, start, (kVectors - 1) * kLanes}, results);
    });
  }
  return true;
}

template <Fold kFold>
void Reduce(const EdgeBatch& batch, Results results) {
  DispatchFloat(batch.dtype, [&](auto type) {
    using T = decltype(type);
    if constexpr (kFold == Fold::kSum && std::is_same_v<T, float>) {
      if (SumShortRuns<T, 1>(batch, results) || SumShortRuns<T, 2>(batch, results) ||
          SumShortRuns<T, 4>(batch, results))
        return;
      if constexpr (kNarrowHead < kNativeLanes<T>) {
        if (SumShortRuns<T, 1, kNarrowHead>(batch, results)) return;
      }
    }
    if constexpr (kFold != Fold::kGatedSum) {
      if (batch.op == BinaryOp::kCopy && (IsSum(kFold) || !batch.factors))
        return ReduceRuns<T, kFold, false>(batch, results);
    }
    ReduceRuns<T, kFold, true>(batch, results);
  });
}

}  // namespace

void ReduceGroups(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* argmax) {
  const bool copies_scalars =
      batch.op == BinaryOp::kCopy && batch.out_stride == 1 && batch.lhs.width == 1;
  if (copies_scalars && reducer == Reducer::kSum && !batch.mask) return SumScalars(batch, out);
  const auto reduce =
      batch.upstream.data        ? Reduce<Fold::kGatedSum>
      : reducer == Reducer::kSum ? (batch.mask ? Reduce<Fold::kMaskedSum> : Reduce<Fold::kSum>)
      : reducer == Reducer::kMax ? (argmax ? Reduce<Fold::kArgMax> : Reduce<Fold::kMax>)
                                 : (argmax ? Reduce<Fold::kArgMin> : Reduce<Fold::kMin>);
  reduce(batch, {out, argmax});
  if (batch.streams) FinishStreaming();
}

}  // namespace mxdgl::cpu::MXDGL_ISA
