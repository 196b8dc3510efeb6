// A warp scans the row of one query, 32 entries at a time. Where that would read hubs over and
// over, a thread instead bisects the query's column in the transpose, whose positions ascend.
#include <atomic>

#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/warp.h"
#include "kernel/structure/cuda/edge_order.h"
#include "kernel/structure/edge_id.h"

namespace mxdgl::cuda {
namespace {

constexpr int64_t kLongRow = 1024;
// About how many scans of a graph cost as much as its transpose.
constexpr int64_t kSortPasses = 8;

struct Queries {
  const int64_t* rows;
  const int64_t* columns;
  int64_t count;
  int64_t* positions;  // The answers, or -1.
};

struct Scanned {
  std::atomic<int64_t> entries = 0;
};

// Whether scanning hubs would cost more. A kept graph counts the scans of all its calls.
bool IsWorthTransposing(const CheckedCsr& graph, Queries queries) {
  if (graph.num_edges < kLongRow) return false;
  if (HasKeptTranspose(graph)) return true;
  auto* hub_entries = FilledScratch<unsigned long long>(1, 0);
  ForEach(queries.count, [=] __device__(int64_t i) {
    const int64_t size = graph.Row(queries.rows[i]).size();
    if (size >= kLongRow) atomicAdd(hub_entries, static_cast<unsigned long long>(size));
  });
  Scanned in_this_call;
  Scanned& scanned = graph.kept ? graph.kept->Get([] { return Scanned(); }) : in_this_call;
  const int64_t entries = scanned.entries += Fetch(hub_entries);
  if (entries <= kSortPasses * (graph.num_edges + graph.num_cols)) return false;
  scanned.entries = 0;  // If there is no room to keep the transpose, later calls scan again.
  return true;
}

void ScanRows(const CheckedCsr& graph, Queries queries) {
  ForEachWarp(queries.count, [=] __device__(int64_t i) {
    const RowSpan span = graph.Row(queries.rows[i]);
    int64_t position = -1;
    for (int64_t first = span.begin; first < span.end && position < 0; first += kWarpLanes) {
      const int64_t own = first + LaneIndex();
      const unsigned matches =
          __ballot_sync(kAllLanes, own < span.end && graph.Column(own) == queries.columns[i]);
      if (matches) position = first + __ffs(matches) - 1;
    }
    if (LaneIndex() == 0) queries.positions[i] = position;
  });
}

void BisectColumns(const EdgeOrder& order, Queries queries) {
  ForEach(queries.count, [=] __device__(int64_t i) {
    const int64_t column = queries.columns[i];
    const RowSpan row = order.graph.Row(queries.rows[i]);
    const RowSpan group =
        column >= 0 && column < order.num_groups ? order.Group(column) : RowSpan{0, 0};
    const int64_t entry =
        group.begin + LowerBound(order.positions + group.begin, group.size(), row.begin);
    const bool is_found = entry < group.end && order.positions[entry] < row.end;
    queries.positions[i] = is_found ? int64_t{order.positions[entry]} : -1;
  });
}

template <class T>
void WriteValues(const T* values, const int64_t* positions, int64_t count, T* out) {
  ForEach(count, [=] __device__(int64_t i) {
    out[i] = positions[i] < 0 ? Narrow<T>(-1) : values[positions[i]];
  });
}

void EdgeId(const Csr& csr, const Array& row_ids, const Array& column_ids, bool as_ids,
            const Array& out) {
  const CheckedCsr graph = CheckIndptrEnds(csr);
  int64_t* found = as_ids ? out.As<int64_t>() : Scratch<int64_t>(out.rows());
  const Queries queries = {ReadIdsBelow(row_ids, out.rows(), graph.num_rows),
                           ReadIds(column_ids, 0, out.rows()), out.rows(), found};
  if (IsWorthTransposing(graph, queries)) {
    BisectColumns(EdgeOrder::ByNode(graph, Target::kSource), queries);
  } else {
    ScanRows(graph, queries);
  }
  if (as_ids) {
    return ForEach(out.rows(), [=] __device__(int64_t i) {
      if (found[i] >= 0) found[i] = graph.EdgeId(found[i]);
    });
  }
  Dispatch(csr.dtype, [&](auto type) {
    using T = decltype(type);
    WriteValues(static_cast<const T*>(csr.values), found, out.rows(), out.As<T>());
  });
}

const OnCuda kEdgeId(mxdgl::EdgeId, EdgeId);

}  // namespace
}  // namespace mxdgl::cuda
