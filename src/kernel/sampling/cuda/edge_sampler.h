// Neighbour sampling. For a given key, it draws the same edges in the same order as the CPU.
#pragma once

#include <cstdint>

#include "kernel/core/random.h"
#include "kernel/sampling/cuda/checked_weights.h"
#include "kernel/structure/cuda/id_map.h"

namespace mxdgl::cuda {

// A graph, and the weights of its entries.
struct WeightedGraph {
  MXDGL_HOST_DEVICE bool has_filters() const { return allowed.is_given || excluded.slots; }

  __device__ double WeightAt(int64_t position) const {
    const int64_t index = weighs_columns ? graph.Column(position) : graph.EdgeId(position);
    if (excluded.slots && excluded.Find(index) != IdMap::kAbsent) return 0;
    if (allowed.is_given && allowed.At(index, position) == 0) return 0;
    return probability.is_given ? probability.At(index, position) : 1;
  }

  CheckedCsr graph;
  bool weighs_columns;  // Whether weights are indexed by column, not by edge id.
  CheckedWeights probability;
  CheckedWeights allowed;
  IdMap excluded;
};

struct RowDraws {
  const int64_t* rows;  // In range.
  int64_t num_rows;
  int64_t fanout;  // -1 takes whole rows.
  bool replace;    // Only with a fanout.
  uint64_t key;
  bool has_stream_per_row;  // Whether streams follow rows[i], not i.
};

// For each sampled row, the positions in the graph of its drawn edges.
struct DrawnEdges {
  const int64_t* indptr;
  const uint32_t* positions;
  int64_t size;
};

DrawnEdges DrawEdges(const WeightedGraph& source, const RowDraws& draws);

}  // namespace mxdgl::cuda
