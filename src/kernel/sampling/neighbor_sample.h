#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

struct NeighborSampleOptions {
  int64_t num_hops;
  int64_t num_neighbor;  // -1 takes whole rows.
  int64_t max_num_vertices;
};

// The dense outputs have max_num_vertices elements. `layers` and `weights` may be null.
struct NeighborSampleOutputs {
  int64_t* vertices;   // Ascending, padded with -1.
  CsrAllocator edges;  // Row i is what vertices[i] drew: parent columns, values and order.
  int64_t* layers;     // Padded with -1.
  float* weights;      // Each vertex's entry of `probability`, padded with 0.
};

// Walks the rows of a square graph breadth first from `seeds`, and returns the number of vertices
// found. Each vertex below the last layer draws entries of its row once, without replacement:
// uniformly, or in proportion to the `probability` of their columns if that is not null. Once
// max_num_vertices are admitted, edges to any others are dropped.
inline Kernel<int64_t(const Csr& graph, const Array* probability, const Array& seeds,
                      const NeighborSampleOptions& options, uint64_t key,
                      const NeighborSampleOutputs& out)>
    NeighborSample;

[[noreturn]] inline void FailSeedCount(const Array& seeds, const NeighborSampleOptions& options) {
  Fail(seeds.name, " must hold at most max_num_vertices = ", options.max_num_vertices,
       " distinct ids, got more among its ", seeds.rows());
}

}  // namespace mxdgl
