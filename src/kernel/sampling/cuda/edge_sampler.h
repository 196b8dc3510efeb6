// Neighbour sampling. For a given key, it draws the same edges in the same order as the CPU.
#pragma once

#include <cstdint>

#include "kernel/core/faults.h"
#include "kernel/core/random.h"
#include "kernel/structure/cuda/id_map.h"

namespace mxdgl::cuda {

// Checked reads of sampling weights.
struct WeightTable {
  WeightTable() = default;

  // `weights` may be null. `index_at` maps a fault's place to the index read there.
  WeightTable(const Array* weights, const char* what, std::function<int64_t(int64_t)> index_at);

  __device__ double At(int64_t index, int64_t place) const {
    const double weight = index >= 0 && index < size ? values.At<double>(index) : -1;
    if (IsWeight(weight)) return weight;
    bad_weight.Raise(place);
    return 0;
  }

  bool is_given = false;
  UntypedArray values;
  int64_t size = 0;
  Fault bad_weight = {};
};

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
  WeightTable probability;
  WeightTable allowed;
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
