// A graph made of some of a parent's edges, and the two ways to write it out.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"

namespace mxdgl::cuda {

struct Selection {
  int64_t num_rows;
  int64_t num_edges;
  const int64_t* indptr;
  const int64_t* columns;
  const uint32_t* positions;  // In the parent. Null if they are 0, 1, 2...
};

// Writes the selection with the int64 values 0, 1, 2...
void WriteWithNewIds(const Selection& selection, const CsrAllocator& allocate);

// Writes the selection with the values that its edges have in `parent`.
void WriteWithParentValues(const Selection& selection, const Csr& parent,
                           const CsrAllocator& allocate);

// The graph's values at `positions`, or at 0, 1, 2... if that is null.
void GatherValues(const Csr& graph, const uint32_t* positions, int64_t count, void* out);

}  // namespace mxdgl::cuda
