// A graph's edges lined up in groups: by destination as stored, or regrouped by source or by id.
// Within a group, edges are in storage order. The graph must have passed CheckIndptr.
#pragma once

#include <cstdint>
#include <memory>

#include "kernel/core/array.h"
#include "kernel/core/cpu/edge_reads.h"
#include "kernel/core/target.h"
#include "kernel/structure/cpu/edge_groups.h"

namespace mxdgl::cpu {

class EdgeOrder {
 public:
  static EdgeOrder ByNode(const Csr& graph, Target end);
  static EdgeOrder ByEdgeId(const Csr& graph, const Array& edge_data);

  const Csr& graph() const { return *graph_; }
  Target grouped_by() const { return grouped_by_; }
  int64_t num_groups() const { return groups_ ? groups_->offsets.size() - 1 : graph_->num_rows; }
  const int64_t* offsets() const { return groups_ ? groups_->offsets.data() : graph_->indptr; }

  // Entries [begin, begin + count) of this order.
  EdgeRun Run(int64_t begin, int64_t count) const {
    return {begin, count, groups_ ? groups_->positions.data() : nullptr};
  }

  // The source or the destination of each edge of a run.
  void ReadNodes(Target end, const EdgeRun& run, uint32_t* out) const;

  // Over the transpose, reading an edge id is a cache miss. So a kept graph lists them in this
  // order. Call it for each array whose rows will be read.
  void PrepareEdgeIds(const Array& edge_data);
  void ReadEdgeIds(const Array& edge_data, const EdgeRun& run, uint32_t* out) const;

  // The columns in 32 bits, if the order is as stored and the graph is kept.
  const uint32_t* columns() const { return columns_; }

 private:
  EdgeOrder(const Csr& graph, Target grouped_by, std::shared_ptr<const EdgeGroups> groups)
      : graph_(&graph), grouped_by_(grouped_by), groups_(std::move(groups)) {}

  const Csr* graph_;
  Target grouped_by_;
  std::shared_ptr<const EdgeGroups> groups_;  // Null for the stored order.
  const uint32_t* columns_ = nullptr;
  const uint32_t* ids_ = nullptr;
};

}  // namespace mxdgl::cpu
