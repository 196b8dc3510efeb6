#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/faults.h"

namespace mxdgl::cuda {
namespace {

CheckedCsr Unwatched(const Csr& csr) {
  Prepared* kept = csr.prepared->is_kept() ? csr.prepared.get() : nullptr;
  return {csr.num_rows,
          csr.num_cols,
          csr.num_edges,
          csr.indptr,
          csr.indices,
          {csr.values, csr.dtype},
          csr.has_weights(),
          {},
          {},
          kept};
}

struct WatchedCsr {
  explicit WatchedCsr(const Csr& csr)
      : bad_ends(Watch([csr](int64_t) { FailIndptrEnds(csr); })), graph(Unwatched(csr)) {
    graph.bad_row = Watch([csr](int64_t row) { FailRow(csr, row); });
    graph.bad_column = Watch([csr](int64_t position) { FailColumn(csr, position); });
  }

  Fault bad_ends;
  CheckedCsr graph;
};

// Checks the ends of indptr, and the rows and the columns if asked to.
void CheckEntries(WatchedCsr watched, bool checks_rows, bool checks_columns) {
  const CheckedCsr graph = watched.graph;
  const Fault bad_ends = watched.bad_ends;
  const int64_t rows = checks_rows ? graph.num_rows : 0;
  const int64_t columns = checks_columns && graph.indices ? graph.num_edges : 0;
  ForEach(Max(rows, columns) + 1, [=] __device__(int64_t i) {
    if (i == 0 && (graph.indptr[0] != 0 || graph.indptr[graph.num_rows] != graph.num_edges)) {
      bad_ends.Raise(0);
    }
    if (i < rows) graph.Row(i);
    if (i < columns) graph.Column(i);
  });
}

CheckedCsr CheckOnce(const Csr& kept) {
  struct IsWellFormed {};
  kept.prepared->Get([&] {
    CheckEntries(WatchedCsr(kept), /*checks_rows=*/true, /*checks_columns=*/true);
    RaiseFaults();
    return IsWellFormed();
  });
  return Unwatched(kept);
}

CheckedCsr CheckCsr(const Csr& csr, bool checks_rows) {
  // Kernels replace a bad row or column by 0, so both must exist.
  if (csr.num_edges > 0 && csr.num_rows == 0) FailIndptrEnds(csr);
  if (csr.num_edges > 0 && csr.num_cols == 0 && csr.indices) FailColumn(csr, 0);
  if (csr.prepared->is_kept()) return CheckOnce(csr);

  const WatchedCsr watched(csr);
  const bool is_small = csr.num_rows + csr.num_edges <= kAlwaysCheckedSize;
  struct CheckIsQueued {};  // One call may ask for the same graph several times.
  const auto launch = [&] {
    CheckEntries(watched, checks_rows || is_small, is_small);
    return CheckIsQueued();
  };
  csr.prepared->Get(launch, checks_rows || is_small);
  return watched.graph;
}

void CheckIds(int64_t num_edges, EdgeRows rows) {
  ForEach(num_edges, [=] __device__(int64_t position) { rows(position); });
  RaiseFaults();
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
    : ids{graph.has_weights() ? nullptr : graph.values, graph.dtype}, limit(edge_data.rows()) {
  if (graph.has_weights() && limit != graph.num_edges) FailEdgeCount(graph, edge_data);
  if (limit == 0 && graph.num_edges > 0) FailEdgeId(graph, edge_data, 0);
  if (graph.has_weights()) return;

  const auto watched = [&] {
    EdgeRows rows = *this;
    rows.bad_id = Watch([=](int64_t position) { FailEdgeId(graph, edge_data, position); });
    return rows;
  };
  struct AreInRange {};
  const auto check = [&] {
    CheckIds(graph.num_edges, watched());
    return AreInRange();
  };
  if (graph.prepared->is_kept()) {
    graph.prepared->Get(check, static_cast<int>(limit));
  } else {
    *this = watched();
  }
}

void RequireDistinctEdgeIds(const Csr& graph, const EdgeRows& rows) {
  if (graph.has_weights() || (graph.prepared->is_kept() && AreEdgeIdsDistinct(graph, rows))) return;
  FindRepeats(graph.num_edges, rows,
              Watch([graph](int64_t position) { FailRepeatedEdgeId(graph, position); }));
}

bool AreEdgeIdsDistinct(const Csr& graph, const EdgeRows& rows) {
  if (graph.has_weights()) return true;
  struct Answer {
    bool are_distinct;
  };
  const auto find = [&] {
    const Fault repeat = {FilledScratch<unsigned long long>(1, 0xff), 0};  // Not an error.
    FindRepeats(graph.num_edges, rows, repeat);
    return Answer{Fetch(repeat.word) == ULLONG_MAX};
  };
  return graph.prepared->Get(find).are_distinct;
}

}  // namespace mxdgl::cuda
