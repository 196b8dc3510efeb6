// A stable counting sort of a graph's edges. By column, it is the transpose.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cpu/buffer.h"
#include "kernel/structure/cpu/buckets.h"

namespace mxdgl::cpu {

// Group i is entries [offsets[i], offsets[i + 1]), each an edge's row and position in the graph.
struct EdgeGroups {
  Buffer<int64_t> offsets;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> positions;
};

// `graph` must have passed CheckIndptr.
EdgeGroups GroupEdges(const Csr& graph, int64_t num_groups, const KeyReader& read_keys);
EdgeGroups GroupByColumn(const Csr& graph);

// Groups 0, 1, 2... by `keys[i] >> shift`, as if they were the positions of a graph of one row.
EdgeGroups GroupIndices(const Buffer<int64_t>& keys, int64_t num_groups, int shift = 0);

}  // namespace mxdgl::cpu
