#pragma once

#include <cstdint>

#include "kernel/array.h"

namespace mxdgl {

struct EdgeDraw {
  int64_t fanout;  // -1 takes every allowed edge once.
  bool replace;
  uint64_t key;

  // Each may be null. An edge that any of them rules out is gone before the draw.
  const Array* probability;  // A finite, non-negative weight for each edge id. 0 rules it out.
  const Array* allowed;      // A number for each edge id. 0 rules it out.
  const Array* excluded;     // Edge ids.
};

// Row i of the result is what rows[i] of the graph draws, on its own even if it is a repeat. It has
// the graph's columns, and its edge ids as int64 values.
void SampleEdges(const Csr& graph, const Array& rows, const EdgeDraw& draw,
                 const CsrAllocator& allocate);

}  // namespace mxdgl
