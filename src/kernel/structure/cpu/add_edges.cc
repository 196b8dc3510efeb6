#include "kernel/structure/add_edges.h"

#include <cstring>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

void CopyRow(const Csr& graph, int64_t row, int64_t id_shift, const CsrBuffers& out, int64_t slot) {
  const RowSpan span = {graph.indptr[row], graph.indptr[row + 1]};
  if (span.size() == 0) return;
  for (int64_t i = 0; i < span.size(); ++i) {
    out.indices[slot + i] = CheckedColumn(graph, span.begin + i);
  }
  if (!graph.has_weights()) {
    return CopyEdgeIds(graph, span, id_shift, static_cast<int64_t*>(out.values) + slot);
  }
  const int64_t size = SizeOf(graph.dtype);
  std::memcpy(static_cast<char*>(out.values) + slot * size,
              static_cast<const char*>(graph.values) + span.begin * size, span.size() * size);
}

void AddEdges(const Csr& graph, const Csr& added, const CsrAllocator& allocate) {
  CheckIndptr(graph);
  CheckIndptr(added);
  const int64_t next_id = NextEdgeId(graph);
  const CsrBuffers out = allocate(graph.num_edges + added.num_edges);
  ParallelFor(graph.num_rows + 1, 4 * kGrain, [&](int64_t row, int64_t end) {
    for (; row < end; ++row) out.indptr[row] = graph.indptr[row] + added.indptr[row];
  });
  ParallelForRows(out.indptr, graph.num_rows, 2 * kGrain, [&](int64_t row, int64_t end) {
    for (; row < end; ++row) {
      CopyRow(graph, row, 0, out, out.indptr[row]);
      CopyRow(added, row, next_id, out, graph.indptr[row + 1] + added.indptr[row]);
    }
  });
}

const OnCpu kAddEdges(mxdgl::AddEdges, AddEdges);

}  // namespace
}  // namespace mxdgl::cpu
