#include "kernel/structure/cpu/edge_order.h"

#include <algorithm>

#include "kernel/structure/cpu/transpose_cache.h"

namespace mxdgl::cpu {

EdgeOrder EdgeOrder::ByNode(const Csr& graph, Target end) {
  return {graph, end, end == Target::kSource ? Transpose(graph) : nullptr};
}

EdgeOrder EdgeOrder::ByEdgeId(const Csr& graph, const Array& edge_data) {
  const auto read_ids = [&](const EdgeRun& run, uint32_t* keys) {
    ReadEdgeIds(graph, edge_data, run, keys);
  };
  return {graph, Target::kEdge,
          std::make_shared<const EdgeGroups>(GroupEdges(graph, edge_data.rows(), read_ids))};
}

void EdgeOrder::ReadNodes(Target end, const EdgeRun& run, uint32_t* out) const {
  if (end == grouped_by_) {
    ReadGroups(offsets(), num_groups(), run.begin, run.count, out);
  } else if (end == Target::kSource) {
    ReadColumns(*graph_, run, out);
  } else {
    std::copy_n(&groups_->rows[run.begin], run.count, out);
  }
}

}  // namespace mxdgl::cpu
