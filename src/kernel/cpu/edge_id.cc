// Rows may be unsorted, and proving that one is sorted costs as much as searching it, so each
// query scans its row.
#include "kernel/edge_id.h"

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/edge_values.h"
#include "kernel/cpu/ids.h"
#include "kernel/cpu/threads.h"

namespace mxdgl {

using namespace cpu;

namespace {

constexpr int64_t kQueriesPerTask = 1024;
constexpr int64_t kQueriesAhead = 8;

int64_t FindPosition(const Csr& graph, int64_t row, int64_t column) {
  const RowSpan span = CheckedRow(graph, row);
  for (int64_t position = span.begin; position < span.end; ++position) {
    if (CheckedColumn(graph, position) == column) return position;
  }
  return -1;
}

}  // namespace

void EdgeId(const Csr& graph, const Array& rows, const Array& columns, bool as_ids,
            const Array& out) {
  CheckFrame(graph);
  const Buffer<int64_t> row_ids = ReadIdsBelow(rows, out.rows(), graph.num_rows);
  const Buffer<int64_t> column_ids = ReadIds(columns, 0, out.rows());

  ParallelFor(out.rows(), kQueriesPerTask, [&](int64_t begin, int64_t end) {
    Buffer<int64_t> positions(end - begin);
    for (int64_t i = begin; i < end; ++i) {
      if (i + 2 * kQueriesAhead < end) {
        __builtin_prefetch(graph.indptr + row_ids[i + 2 * kQueriesAhead]);
        __builtin_prefetch(graph.indices + CheckedRow(graph, row_ids[i + kQueriesAhead]).begin);
      }
      positions[i - begin] = FindPosition(graph, row_ids[i], column_ids[i]);
    }
    Dispatch(graph.dtype, [&](auto type) {
      using T = decltype(type);
      const T* values = static_cast<const T*>(graph.values);
      for (int64_t i = begin; i < end; ++i) {
        const int64_t position = positions[i - begin];
        if (!as_ids) {
          out.As<T>()[i] = position < 0 ? Narrow<T>(-1) : values[position];
        } else {
          out.As<int64_t>()[i] = position < 0 ? -1 : EdgeIdAt(graph, position);
        }
      }
    });
  });
}

}  // namespace mxdgl
