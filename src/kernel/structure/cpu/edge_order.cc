#include "kernel/structure/cpu/edge_order.h"

#include <algorithm>

namespace mxdgl::cpu {
namespace {

struct Transpose : EdgeGroups {};
struct NarrowColumns : Buffer<uint32_t> {};
struct TransposedIds : Buffer<uint32_t> {};

template <class Read>
Buffer<uint32_t> ReadAll(const Csr& graph, Read read) {
  Buffer<uint32_t> all(graph.num_edges);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) { read(run, &all[run.begin]); });
  return all;
}

}  // namespace

EdgeOrder EdgeOrder::ByNode(const Csr& graph, Target end) {
  Prepared& prepared = *graph.prepared;
  if (end == Target::kSource) {
    const Transpose& transpose = prepared.Get([&] { return Transpose{GroupByColumn(graph)}; });
    return {graph, end, {graph.prepared, &transpose}};
  }
  EdgeOrder order(graph, end, nullptr);
  if (prepared.is_kept()) {
    const auto read = [&](const EdgeRun& run, uint32_t* out) { ReadColumns(graph, run, out); };
    order.columns_ = prepared.Get([&] { return NarrowColumns{ReadAll(graph, read)}; }).data();
  }
  return order;
}

EdgeOrder EdgeOrder::ByEdgeId(const Csr& graph, const Array& edge_data) {
  const auto read_ids = [&](const EdgeRun& run, uint32_t* keys) {
    cpu::ReadEdgeIds(graph, edge_data, run, keys);
  };
  return {graph, Target::kEdge,
          std::make_shared<const EdgeGroups>(GroupEdges(graph, edge_data.rows(), read_ids))};
}

void EdgeOrder::PrepareEdgeIds(const Array& edge_data) {
  const Csr& graph = *graph_;
  if (grouped_by_ != Target::kSource || !graph.prepared->is_kept() || graph.has_weights()) return;
  CheckEdgeIds(graph, edge_data);
  const auto read = [&](const EdgeRun& run, uint32_t* out) {
    cpu::ReadEdgeIds(graph, edge_data, Run(run.begin, run.count), out);
  };
  ids_ = graph.prepared->Get([&] { return TransposedIds{ReadAll(graph, read)}; }).data();
}

void EdgeOrder::ReadNodes(Target end, const EdgeRun& run, uint32_t* out) const {
  if (end == grouped_by_) {
    ReadGroups(offsets(), num_groups(), run.begin, run.count, out);
  } else if (end == Target::kDestination) {
    std::copy_n(&groups_->rows[run.begin], run.count, out);
  } else if (columns_) {
    std::copy_n(columns_ + run.begin, run.count, out);
  } else {
    ReadColumns(*graph_, run, out);
  }
}

void EdgeOrder::ReadEdgeIds(const Array& edge_data, const EdgeRun& run, uint32_t* out) const {
  if (!ids_) return cpu::ReadEdgeIds(*graph_, edge_data, run, out);
  std::copy_n(ids_ + run.begin, run.count, out);
}

}  // namespace mxdgl::cpu
