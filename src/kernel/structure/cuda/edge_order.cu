#include "kernel/core/cuda/kept.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/structure/cuda/edge_order.h"

namespace mxdgl::cuda {
namespace {

EdgeOrder Regrouped(const CheckedCsr& graph, Target by, uint32_t* keys, int64_t num_groups) {
  const IndexGroups groups = GroupIndices(keys, graph.num_edges, num_groups);
  return {graph, by, num_groups, groups.offsets, groups.indices, Destinations(graph)};
}

EdgeOrder BySource(const CheckedCsr& graph) {
  uint32_t* keys = Scratch<uint32_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { keys[at] = graph.Column(at); });
  return Regrouped(graph, Target::kSource, keys, graph.num_cols);
}

struct KeptTranspose {
  bool is_whole() const { return offsets.data() && positions.data() && destinations.data(); }

  KeptArray<int64_t> offsets;
  KeptArray<uint32_t> positions;
  KeptArray<uint32_t> destinations;
};

KeptTranspose KeepTranspose(const CheckedCsr& graph) {
  const ScratchScope scope;
  const EdgeOrder order = BySource(graph);
  return {{order.offsets, graph.num_cols + 1},
          {order.positions, graph.num_edges},
          {order.destinations, graph.num_edges}};
}

}  // namespace

const uint32_t* Destinations(const CheckedCsr& graph) {
  uint32_t* rows = Scratch<uint32_t>(graph.num_edges);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { rows[at] = graph.RowOf(at); });
  return rows;
}

bool HasKeptTranspose(const CheckedCsr& graph) {
  const KeptTranspose* kept = graph.kept ? graph.kept->Find<KeptTranspose>() : nullptr;
  return kept && kept->is_whole();
}

EdgeOrder EdgeOrder::ByNode(const CheckedCsr& graph, Target end) {
  if (end == Target::kDestination)
    return {graph, end, graph.num_rows, graph.indptr, nullptr, nullptr};
  if (!graph.kept) return BySource(graph);
  const KeptTranspose& kept = graph.kept->Get([&] { return KeepTranspose(graph); });
  if (!kept.is_whole()) return BySource(graph);
  return {graph,
          end,
          graph.num_cols,
          kept.offsets.data(),
          kept.positions.data(),
          kept.destinations.data()};
}

EdgeOrder EdgeOrder::ByEdgeId(const CheckedCsr& graph, const EdgeRows& rows,
                              bool are_known_distinct) {
  uint32_t* entries = Scratch<uint32_t>(graph.num_edges);
  if (!are_known_distinct) {
    ForEach(graph.num_edges, [=] __device__(int64_t at) { entries[at] = rows(at); });
    return Regrouped(graph, Target::kEdge, entries, rows.limit);
  }
  // A group has one edge at most, so each edge finds its place without a sort.
  int64_t* offsets = FilledScratch<int64_t>(rows.limit + 1, 0);
  ForEach(graph.num_edges, [=] __device__(int64_t at) { offsets[rows(at)] = 1; });
  CountsToOffsets(offsets, rows.limit);
  ForEach(graph.num_edges,
          [=] __device__(int64_t at) { entries[offsets[rows(at)]] = static_cast<uint32_t>(at); });
  return {graph, Target::kEdge, rows.limit, offsets, entries, Destinations(graph)};
}

}  // namespace mxdgl::cuda
