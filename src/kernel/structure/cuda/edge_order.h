// A graph's edges in groups: by destination as stored, or regrouped by source or by id.
// Within a group, edges are in storage order.
#pragma once

#include <cstdint>

#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/target.h"

namespace mxdgl::cuda {

// Whether ordering the edges by source would cost nothing.
bool HasKeptTranspose(const CheckedCsr& graph);

// The row of each position.
const uint32_t* Destinations(const CheckedCsr& graph);

struct EdgeOrder {
  static EdgeOrder ByNode(const CheckedCsr& graph, Target end);
  static EdgeOrder ByEdgeId(const CheckedCsr& graph, const EdgeRows& rows, bool are_known_distinct);

  __device__ RowSpan Group(int64_t group) const {
    return positions ? RowSpan{offsets[group], offsets[group + 1]} : graph.Row(group);
  }

  __device__ uint32_t Position(int64_t entry) const {
    return positions ? positions[entry] : static_cast<uint32_t>(entry);
  }

  // The source or the destination of an edge of `group`.
  __device__ uint32_t Node(Target end, uint32_t position, int64_t group) const {
    if (end == grouped_by) return static_cast<uint32_t>(group);
    return end == Target::kSource ? graph.Column(position) : destinations[position];
  }

  CheckedCsr graph;
  Target grouped_by;
  int64_t num_groups;
  const int64_t* offsets;
  const uint32_t* positions;     // Null for the stored order.
  const uint32_t* destinations;  // Null for the stored order.
};

}  // namespace mxdgl::cuda
