// A stable counting sort of a graph's edges. By column, it is the transpose.
#pragma once

#include <cstdint>
#include <functional>

#include "kernel/core/array.h"
#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/edge_reads.h"

namespace mxdgl::cpu {

// Group i is entries [offsets[i], offsets[i + 1]), each an edge's row and position in the graph.
struct EdgeGroups {
  Buffer<int64_t> offsets;
  Buffer<uint32_t> rows;
  Buffer<uint32_t> positions;
};

// Writes the run's keys, checked to be below the number of groups.
using KeyReader = std::function<void(const EdgeRun& run, uint32_t* keys)>;

// `graph` must have passed CheckIndptr.
EdgeGroups GroupEdges(const Csr& graph, int64_t num_groups, const KeyReader& read_keys);

// Groups 0, 1, 2... by `keys[i] >> shift`, as if they were the positions of a graph of one row.
EdgeGroups GroupIndices(const Buffer<int64_t>& keys, int64_t num_groups, int shift = 0);

}  // namespace mxdgl::cpu
