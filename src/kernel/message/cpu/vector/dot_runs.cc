// A dot product per edge and run. Each is first folded to one vector, and the lanes of as many
// vectors as there are lanes are then summed together, which costs far less than one at a time.
#include "kernel/core/cpu/vector/lane_sums.h"
#include "kernel/message/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// Beyond this much of a run, the hardware's own prefetcher takes over.
constexpr int64_t kMaxPrefetchBytes = 1024;

template <class T>
struct EdgeRows {
  EdgeRows(const RowSource& source, int64_t edge)
      : row(static_cast<const T*>(source.data) + source.rows[edge] * source.width),
        ahead(static_cast<const T*>(source.data) + source.rows[edge + kLookahead] * source.width) {}

  const T* row;
  const T* ahead;
};

// Takes kRuns runs at a time. A run is kVectors vectors or, if that is 0, at least one vector long.
template <class T, int kLanes, int kVectors, int kRuns>
[[gnu::noinline, gnu::flatten]] void DotRunsOf(const EdgeBatch batch, Accumulator<T>* out) {
  using Sums = LaneSums<Accumulator<T>, kLanes>;
  const int64_t length = kVectors ? kVectors * kLanes : batch.run_length;
  const int64_t all_bytes = kRuns * length * sizeof(T);
  const int64_t bytes = all_bytes < kMaxPrefetchBytes ? all_bytes : kMaxPrefetchBytes;
  const RunFolder<Accumulator<T>, kLanes> fold(length);
  Sums sums(out);

  const auto visit = [&](int64_t edge, int64_t lhs_start, int64_t rhs_start) {
    const EdgeRows<T> lhs(batch.lhs, edge), rhs(batch.rhs, edge);
    Prefetch(lhs.ahead + lhs_start, bytes);
    if (batch.rhs.rows[edge + kLookahead] != batch.rhs.rows[edge + kLookahead - 1]) {
      Prefetch(rhs.ahead + rhs_start, bytes);
    }
    const T *a = lhs.row + lhs_start, *b = rhs.row + rhs_start;
    typename Sums::V folded[kRuns];
    Unrolled<kRuns>([&](int run) {
      folded[run] = fold([&](int64_t i) {
        return Load<kLanes>(a + run * length + i) * Load<kLanes>(b + run * length + i);
      });
    });
    sums.template Add<kRuns>(folded);
  };
  if (batch.num_runs == kRuns) {
    for (int64_t edge = 0; edge < batch.num_groups; ++edge) {
      PrefetchUpcoming(batch, edge);
      visit(edge, 0, 0);
    }
  } else {
    for (int64_t edge = 0; edge < batch.num_groups; ++edge) {
      for (int64_t run = 0; run < batch.num_runs; run += kRuns) {
        visit(edge, batch.lhs.run_starts[run], batch.rhs.run_starts[run]);
      }
    }
  }
  sums.Finish();
}

// Compiles the loop away for runs of 1, 2, 4... vectors.
template <int kVectors, int kLanes = kNativeLanes<float>>
bool DotWholeVectors(const EdgeBatch& batch, float* out) {
  if (batch.run_length != kVectors * kLanes) {
    if constexpr (kLanes < kNativeLanes<float>) {
      return DotWholeVectors<1>(batch, out);
    } else if constexpr (kVectors < 16) {
      return DotWholeVectors<2 * kVectors>(batch, out);
    }
    return false;
  }
  // Attention heads are short, so several are taken at once if neither operand is broadcast.
  constexpr int kRuns = kVectors <= 2 ? (kLanes < 8 ? kLanes : 8) : 1;
  const int64_t width = batch.num_runs * batch.run_length;
  if (batch.num_runs % kRuns == 0 && batch.lhs.width == width && batch.rhs.width == width) {
    DotRunsOf<float, kLanes, kVectors, kRuns>(batch, out);
  } else {
    DotRunsOf<float, kLanes, kVectors, 1>(batch, out);
  }
  return true;
}

template <class T, int kLanes = kNativeLanes<Accumulator<T>>>
void DotAnyLength(const EdgeBatch& batch, Accumulator<T>* out) {
  if constexpr (kLanes > 1) {
    constexpr int kNarrower = kNarrowerLanes<Accumulator<T>, kLanes>;
    if (batch.run_length < kLanes) return DotAnyLength<T, kNarrower>(batch, out);
  }
  DotRunsOf<T, kLanes, 0, 1>(batch, out);
}

}  // namespace

void DotRuns(const EdgeBatch& batch, void* out) {
  DispatchFloat(batch.dtype, [&](auto type) {
    using T = decltype(type);
    auto* dots = static_cast<Accumulator<T>*>(out);
    constexpr int kFirstLanes =
        kNarrowHead < kNativeLanes<float> ? kNarrowHead : kNativeLanes<float>;
    if (batch.dtype != DType::kFloat32 ||
        !DotWholeVectors<1, kFirstLanes>(batch, static_cast<float*>(out))) {
      DotAnyLength<T>(batch, dots);
    }
    for (int edge = 0; batch.factors && edge < batch.num_groups; ++edge) {
      const auto factor = static_cast<const Accumulator<T>*>(batch.factors)[edge];
      for (int64_t run = 0; run < batch.num_runs; ++run) *dots++ *= factor;
    }
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
