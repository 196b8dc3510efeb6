#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/faults.h"

namespace mxdgl::cuda {
namespace {

void CheckRows(const CheckedCsr& graph, bool checks_all, Fault bad_ends) {
  const bool is_small = graph.num_rows + graph.num_edges <= kAlwaysCheckedSize;
  const int64_t rows = is_small || checks_all ? graph.num_rows : 0;
  const int64_t columns = is_small && graph.indices ? graph.num_edges : 0;
  ForEach(Max(rows, columns) + 1, [=] __device__(int64_t i) {
    if (i == 0 && (graph.indptr[0] != 0 || graph.indptr[graph.num_rows] != graph.num_edges)) {
      bad_ends.Raise(0);
    }
    if (i < rows) graph.Row(i);
    if (i < columns) graph.Column(i);
  });
}

CheckedCsr CheckCsr(const Csr& csr, bool checks_all_rows) {
  // Kernels replace a bad row or column by 0, so both must exist.
  if (csr.num_edges > 0 && csr.num_rows == 0) FailIndptrEnds(csr);
  if (csr.num_edges > 0 && csr.num_cols == 0 && csr.indices) FailColumn(csr, 0);

  const Fault bad_ends = Watch([csr](int64_t) { FailIndptrEnds(csr); });
  const CheckedCsr graph = {csr.num_rows,
                            csr.num_cols,
                            csr.num_edges,
                            csr.indptr,
                            csr.indices,
                            {csr.values, csr.dtype},
                            csr.has_weights(),
                            Watch([csr](int64_t row) { FailRow(csr, row); }),
                            Watch([csr](int64_t position) { FailColumn(csr, position); }),
                            csr.prepared->is_kept() ? csr.prepared.get() : nullptr};
  struct Proof {};
  const auto prove = [&] {
    CheckRows(graph, checks_all_rows, bad_ends);
    if (graph.kept) RaiseFaults();
    return Proof();
  };
  csr.prepared->Get(prove, checks_all_rows);
  return graph;
}

// Of two edges with one id, the later thread sees the other's position. So the lowest position
// raised is that of the first repeat.
void FindRepeats(int64_t num_edges, EdgeRows rows, Fault repeat) {
  const ScratchScope scope;
  uint32_t* firsts = FilledScratch<uint32_t>(rows.limit, 0xff);
  ForEach(num_edges, [=] __device__(int64_t i) {
    const auto position = static_cast<uint32_t>(i);
    const uint32_t other = atomicMin(firsts + rows(position), position);
    if (other != UINT32_MAX) repeat.Raise(Max(other, position));
  });
}

}  // namespace

CheckedCsr CheckIndptrEnds(const Csr& graph) { return CheckCsr(graph, false); }

CheckedCsr CheckIndptr(const Csr& graph) { return CheckCsr(graph, true); }

EdgeRows::EdgeRows(const Csr& graph, const Array& edge_data)
    : ids{graph.has_weights() ? nullptr : graph.values, graph.dtype},
      limit(edge_data.rows()),
      bad_id(Watch([=](int64_t position) { FailEdgeId(graph, edge_data, position); })) {
  if (graph.has_weights() && limit != graph.num_edges) FailEdgeCount(graph, edge_data);
  if (limit == 0 && graph.num_edges > 0) FailEdgeId(graph, edge_data, 0);
}

void RequireDistinctEdgeIds(const Csr& graph, const EdgeRows& rows) {
  if (graph.has_weights()) return;
  FindRepeats(graph.num_edges, rows,
              Watch([graph](int64_t position) { FailRepeatedEdgeId(graph, position); }));
}

bool AreEdgeIdsDistinct(const Csr& graph, const EdgeRows& rows) {
  if (graph.has_weights()) return true;
  const Fault repeat = {FilledScratch<unsigned long long>(1, 0xff), 0};  // Not an error.
  FindRepeats(graph.num_edges, rows, repeat);
  return Fetch(repeat.word) == ULLONG_MAX;
}

}  // namespace mxdgl::cuda
