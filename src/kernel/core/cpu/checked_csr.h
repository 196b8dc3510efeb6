// Checked reads of a graph. MXNet's constructor accepts any three arrays as a CSR matrix, and a
// call that visits a few rows must not scan the rest, so each read checks its own part.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/faults.h"

namespace mxdgl::cpu {

// Checks the ends of indptr, and all of a small graph. Every kernel starts with this.
void CheckIndptrEnds(const Csr& graph);

// CheckIndptrEnds and the rest of indptr, for kernels that visit every row. It is done once.
void CheckIndptr(const Csr& graph);

inline RowSpan CheckedRow(const Csr& graph, int64_t row) {
  const RowSpan span = {graph.indptr[row], graph.indptr[row + 1]};
  if (span.begin < 0 || span.end < span.begin || span.end > graph.num_edges) FailRow(graph, row);
  return span;
}

inline int64_t CheckedColumn(const Csr& graph, int64_t position) {
  const int64_t column = graph.indices[position];
  if (static_cast<uint64_t>(column) >= static_cast<uint64_t>(graph.num_cols)) {
    FailColumn(graph, position);
  }
  return column;
}

}  // namespace mxdgl::cpu
