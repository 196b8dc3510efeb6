// A dot product per edge and run. Rows are prefetched only where they change from edge to edge.
#include "kernel/cpu/vector/dot.h"
#include "kernel/cpu/vector/entry_points.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// Beyond this much of a row, the hardware's own prefetcher has caught on.
constexpr int64_t kMaxPrefetchBytes = 1024;

template <class T>
const T* RowOf(const RowSource& source, int edge) {
  const T* data = static_cast<const T*>(source.data);
  const uint32_t ahead = source.rows[edge + kLookahead];
  if (ahead != source.rows[edge + kLookahead - 1]) {
    const int64_t bytes = source.width * sizeof(T);
    Prefetch(data + ahead * source.width, bytes < kMaxPrefetchBytes ? bytes : kMaxPrefetchBytes);
  }
  return data + source.rows[edge] * source.width;
}

template <class T>
[[gnu::flatten]] void DotRunsOf(const EdgeBatch batch, Accumulator<T>* out) {
  const auto* factors = static_cast<const Accumulator<T>*>(batch.factors);
  for (int edge = 0; edge < batch.num_groups; ++edge) {
    PrefetchUpcoming(batch, edge);
    const T* lhs = RowOf<T>(batch.lhs, edge);
    const T* rhs = RowOf<T>(batch.rhs, edge);
    for (int64_t run = 0; run < batch.num_runs; ++run) {
      *out++ = factors[edge] * Dot(lhs + batch.lhs.run_starts[run], rhs + batch.rhs.run_starts[run],
                                   batch.run_length);
    }
  }
}

}  // namespace

void DotRuns(const EdgeBatch& batch, void* out) {
  DispatchFloat(batch.dtype, [&](auto type) {
    using T = decltype(type);
    DotRunsOf<T>(batch, static_cast<Accumulator<T>*>(out));
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
