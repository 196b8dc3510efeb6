#pragma once

#include <cstdint>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

struct EdgeDraw {
  bool replace;
  uint64_t key;

  // Each may be null. An edge that any of them rules out is never drawn.
  const Array* probability;  // A finite, non-negative weight for each edge id. 0 rules it out.
  const Array* allowed;      // A number for each edge id. 0 rules it out.
  const Array* excluded;     // Edge ids.
};

// Row i of the result is what rows[i] of the graph draws, independently even if it is a repeat. It
// has the graph's columns, and its edge ids as int64 values. A fanout of -1 takes every allowed
// edge once. Calls that share a key draw independently if they differ in `stream`.
inline Kernel<void(const Csr& graph, const Array& rows, const EdgeDraw& draw, int64_t fanout,
                   uint64_t stream, const CsrAllocator& allocate)>
    SampleEdges;

struct SampledLayer {
  int64_t fanout;
  int64_t num_rows;    // An upper bound on the layer's destinations. Extra rows are empty.
  CsrAllocator edges;  // Columns index `nodes`, and values are int32 positions in the graph.
};

// SampleEdges and the steps of to_block.h fused, for each layer of a square graph from the seeds
// outwards. Layer i uses stream i, and its sources are the first counts[i] of `nodes`. That array
// needs one element more than can be found, and the rest of it is left as it was.
inline Kernel<void(const Csr& graph, const Array& seeds, const EdgeDraw& draw,
                   const std::vector<SampledLayer>& layers, int64_t* nodes, int64_t* counts)>
    SampleLayers;

inline void CheckSampleSize(int64_t most) {
  if (most > kMaxLength)
    Fail("a sample must have at most ", kMaxLength, " edges, but fanout allows ", most);
}

}  // namespace mxdgl
