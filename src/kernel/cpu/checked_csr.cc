#include "kernel/cpu/checked_csr.h"

#include "kernel/cpu/threads.h"
#include "kernel/error.h"

namespace mxdgl::cpu {

void CheckFrame(const Csr& graph) {
  if (graph.indptr[0] != 0 || graph.indptr[graph.num_rows] != graph.num_edges) {
    Fail("indptr of ", graph.name, " must run from 0 to the number of entries, ", graph.num_edges,
         ", got ", graph.indptr[0], " to ", graph.indptr[graph.num_rows]);
  }
  if (graph.num_rows + graph.num_edges > kAlwaysCheckedSize) return;
  for (int64_t row = 0; row < graph.num_rows; ++row) CheckedRow(graph, row);
  if (!graph.indices) return;
  for (int64_t position = 0; position < graph.num_edges; ++position) CheckedColumn(graph, position);
}

void CheckAllRows(const Csr& graph) {
  CheckFrame(graph);
  ParallelFor(graph.num_rows, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) CheckedRow(graph, row);
  });
}

void FailRow(const Csr& graph, int64_t row) {
  Fail("indptr of ", graph.name, " must rise from 0 to ", graph.num_edges, ", but row ", row,
       " runs from ", graph.indptr[row], " to ", graph.indptr[row + 1]);
}

void FailColumn(const Csr& graph, int64_t position) {
  Fail("columns of ", graph.name, " must be in [0, ", graph.num_cols, "), got ",
       graph.indices[position], " at position ", position);
}

}  // namespace mxdgl::cpu
