#include "kernel/core/cpu/checked_csr.h"

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {

void CheckIndptrEnds(const Csr& graph) {
  if (graph.indptr[0] != 0 || graph.indptr[graph.num_rows] != graph.num_edges)
    FailIndptrEnds(graph);
  if (graph.num_rows + graph.num_edges > kAlwaysCheckedSize) return;
  for (int64_t row = 0; row < graph.num_rows; ++row) CheckedRow(graph, row);
  if (!graph.indices) return;
  for (int64_t position = 0; position < graph.num_edges; ++position) CheckedColumn(graph, position);
}

void CheckIndptr(const Csr& graph) {
  struct Proof {};
  graph.prepared->Get([&] {
    CheckIndptrEnds(graph);
    ParallelFor(graph.num_rows, 4 * kGrain, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) CheckedRow(graph, row);
    });
    return Proof();
  });
}

}  // namespace mxdgl::cpu
