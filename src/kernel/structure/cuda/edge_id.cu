// A warp scans the row of one query, 32 entries at a time.
#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/warp.h"
#include "kernel/structure/edge_id.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void WriteValues(const T* values, const int64_t* positions, int64_t count, T* out) {
  ForEach(count, [=] __device__(int64_t i) {
    out[i] = positions[i] < 0 ? Narrow<T>(-1) : values[positions[i]];
  });
}

void EdgeId(const Csr& csr, const Array& row_ids, const Array& column_ids, bool as_ids,
            const Array& out) {
  const CheckedCsr graph = CheckIndptrEnds(csr);
  const int64_t* rows = ReadIdsBelow(row_ids, out.rows(), graph.num_rows);
  const int64_t* columns = ReadIds(column_ids, 0, out.rows());
  int64_t* found = as_ids ? out.As<int64_t>() : Scratch<int64_t>(out.rows());
  ForEachWarp(out.rows(), [=] __device__(int64_t i) {
    const RowSpan span = graph.Row(rows[i]);
    int64_t position = -1;
    for (int64_t first = span.begin; first < span.end && position < 0; first += kWarpLanes) {
      const int64_t own = first + LaneIndex();
      const unsigned matches =
          __ballot_sync(kAllLanes, own < span.end && graph.Column(own) == columns[i]);
      if (matches) position = first + __ffs(matches) - 1;
    }
    if (LaneIndex() == 0) found[i] = as_ids && position >= 0 ? graph.EdgeId(position) : position;
  });
  if (as_ids) return;
  Dispatch(csr.dtype, [&](auto type) {
    using T = decltype(type);
    WriteValues(static_cast<const T*>(csr.values), found, out.rows(), out.As<T>());
  });
}

const OnCuda kEdgeId(mxdgl::EdgeId, EdgeId);

}  // namespace
}  // namespace mxdgl::cuda
