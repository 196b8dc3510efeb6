#include "kernel/structure/graph_compact.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/selection.h"

namespace mxdgl::cpu {
namespace {

void GraphCompact(const Csr& graph, const Array& vertices, int64_t size,
                  const CsrAllocator& compact, const CsrAllocator& mapping) {
  CheckIndptr(graph);
  CheckCompactSize(graph, vertices, size,
                   [&](int64_t i) { return ReadIds(vertices, i, i + 1)[0]; });
  const IdMap local_ids = IdMap::OfDistinct(ReadIdsBelow(vertices, size, graph.num_cols),
                                            graph.num_cols, vertices.name);

  const Selection selection = {Buffer<int64_t>(size + 1), Buffer<SelectedEdge>(graph.num_edges)};
  std::copy_n(graph.indptr, size + 1, selection.indptr.data());
  ParallelFor(graph.num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; ++position) {
      const int32_t column = local_ids.Find(CheckedColumn(graph, position));
      if (column == IdMap::kAbsent) FailUnlisted(graph, position, vertices, size);
      selection.edges[position] = {static_cast<uint32_t>(column), static_cast<uint32_t>(position)};
    }
  });

  WriteWithNewIds(selection, compact);
  if (mapping) WriteWithParentValues(selection, graph, mapping);
}

const OnCpu kGraphCompact(mxdgl::GraphCompact, GraphCompact);

}  // namespace
}  // namespace mxdgl::cpu
