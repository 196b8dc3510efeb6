// A graph made of some of a parent's edges, and the two ways to write it out.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cpu/buffer.h"

namespace mxdgl::cpu {

struct SelectedEdge {
  uint32_t column;    // In the new graph.
  uint32_t position;  // In the parent.
};

struct Selection {
  Buffer<int64_t> indptr;
  Buffer<SelectedEdge> edges;
};

// Writes the selection with the int64 values 0, 1, 2...
void WriteWithNewIds(const Selection& selection, const CsrAllocator& allocate);

// Writes the selection with the values that its edges have in `parent`.
void WriteWithParentValues(const Selection& selection, const Csr& parent,
                           const CsrAllocator& allocate);

}  // namespace mxdgl::cpu
