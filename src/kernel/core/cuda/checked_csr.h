// Checked reads of a graph. What is out of range raises a fault, and reads as an empty row or as 0.
// A kept graph is checked whole, once. Later calls watch for no fault in it, and so need not wait.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/stream.h"

namespace mxdgl::cuda {

struct CheckedCsr {
  __device__ RowSpan Row(int64_t row) const {
    const RowSpan span = {indptr[row], indptr[row + 1]};
    if (span.begin >= 0 && span.begin <= span.end && span.end <= num_edges) return span;
    bad_row.Raise(row);
    return {0, 0};
  }

  __device__ uint32_t Column(int64_t position) const {
    const int64_t column = indices[position];
    if (column >= 0 && column < num_cols) return static_cast<uint32_t>(column);
    bad_column.Raise(position);
    return 0;
  }

  __device__ int64_t EdgeId(int64_t position) const {
    return has_weights ? position : values.At<int64_t>(position);
  }

  __device__ uint32_t RowOf(int64_t position) const {
    return static_cast<uint32_t>(GroupOf(indptr, num_rows, position));
  }

  int64_t num_rows;
  int64_t num_cols;
  int64_t num_edges;
  const int64_t* indptr;
  const int64_t* indices;
  UntypedArray values;
  bool has_weights;
  Fault bad_row;
  Fault bad_column;
  Prepared* kept;  // For the host. Null unless the graph is kept.
};

// Every kernel starts here. Checks the ends of indptr, and all of a graph that is small or kept.
CheckedCsr CheckIndptrEnds(const Csr& graph);

// CheckIndptrEnds and the rest of indptr, for kernels that visit every row.
CheckedCsr CheckIndptr(const Csr& graph);

// Edge ids, as rows of an array of edge data.
struct EdgeRows {
  EdgeRows() = default;
  EdgeRows(const Csr& graph, const Array& edge_data);

  __device__ uint32_t operator()(int64_t position) const {
    const int64_t id = ids.data ? ids.At<int64_t>(position) : position;
    if (id >= 0 && id < limit) return static_cast<uint32_t>(id);
    bad_id.Raise(position);
    return 0;
  }

  UntypedArray ids;  // Null for a graph with weights.
  int64_t limit = 0;
  Fault bad_id = {};
};

// Raises a fault if two edges share an id.
void RequireDistinctEdgeIds(const Csr& graph, const EdgeRows& rows);

// Waits for the stream, unless the graph already has the answer.
bool AreEdgeIdsDistinct(const Csr& graph, const EdgeRows& rows);

}  // namespace mxdgl::cuda
