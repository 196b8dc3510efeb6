#pragma once

#include <cstdint>
#include <optional>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/checked_csr.h"
#include "kernel/sampling/cpu/weight_tables.h"
#include "kernel/sampling/cpu/weighted_row.h"
#include "kernel/sampling/sample_edges.h"
#include "kernel/structure/cpu/id_map.h"

namespace mxdgl::cpu {

// For each sampled row, the positions in the graph of its drawn edges.
struct DrawnEdges {
  Buffer<int64_t> indptr;
  Buffer<uint32_t> positions;
};

// Samples neighbours in three passes: count, scan, fill. It draws positions only, so that a flat
// loop over them can keep many reads of the graph in flight.
class EdgeSampler {
 public:
  EdgeSampler(const Csr& graph, const EdgeDraw& draw);

  // The rows must be in range. With `places`, they are some of a longer list, at those indices, and
  // draw what they would in it.
  DrawnEdges Draw(const int64_t* rows, int64_t num_rows, int64_t fanout, uint64_t stream,
                  const int64_t* places = nullptr) const;

 private:
  // Writes indices into the row, and returns how many.
  uint32_t DrawRow(RandomStream random, int64_t node, RowSpan row, uint32_t count, bool replaces,
                   WeightedRow& scratch, uint32_t* out) const;
  double WeightAt(int64_t position) const;

  const Csr& graph_;
  const EdgeDraw& draw_;
  std::optional<IdMap> excluded_;
  std::optional<WeightTables> tables_;
};

// How many edges ahead a loop over DrawnEdges::positions prefetches.
constexpr int64_t kEdgesAhead = 48;

}  // namespace mxdgl::cpu
