// GPU transposes are not cached: the radix sort moves far fewer bytes than the gather after it.
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/structure/cuda/edge_order.h"

namespace mxdgl::cuda {
namespace {

EdgeOrder Regrouped(const CheckedCsr& graph, Target by, uint32_t* keys, int64_t num_groups) {
  const IndexGroups groups = GroupIndices(keys, graph.num_edges, num_groups);
  return {graph, by, num_groups, groups.offsets, groups.indices, Destinations(graph)};
}

}  // namespace

IndexGroups GroupIndices(uint32_t* keys, int64_t count, int64_t num_groups) {
  const Sorted<uint32_t> sorted = Sort(keys, count, static_cast<uint32_t>(num_groups - 1));
  int64_t* offsets = Scratch<int64_t>(num_groups + 1);
  ForEach(num_groups + 1, [=] __device__(int64_t group) {
    offsets[group] = LowerBound(sorted.keys, count, group);
  });
  return {offsets, sorted.indices};
}

const uint32_t* Destinations(const CheckedCsr& graph) {
  uint32_t* rows = Scratch<uint32_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { rows[at] = graph.RowOf(at); });
  return rows;
}

EdgeOrder EdgeOrder::ByNode(const CheckedCsr& graph, Target end) {
  if (end == Target::kDestination)
    return {graph, end, graph.num_rows, graph.indptr, nullptr, nullptr};
  uint32_t* keys = Scratch<uint32_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { keys[at] = graph.Column(at); });
  return Regrouped(graph, end, keys, graph.num_cols);
}

EdgeOrder EdgeOrder::ByEdgeId(const CheckedCsr& graph, const EdgeRows& rows) {
  uint32_t* keys = Scratch<uint32_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { keys[at] = rows(at); });
  return Regrouped(graph, Target::kEdge, keys, rows.limit);
}

}  // namespace mxdgl::cuda
