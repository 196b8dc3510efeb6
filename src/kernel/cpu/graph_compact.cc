#include "kernel/graph_compact.h"

#include <algorithm>

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/id_map.h"
#include "kernel/cpu/ids.h"
#include "kernel/cpu/selection.h"
#include "kernel/cpu/threads.h"
#include "kernel/error.h"

namespace mxdgl {

using namespace cpu;

void GraphCompact(const Csr& graph, const Array& vertices, int64_t size,
                  const CsrAllocator& compact, const CsrAllocator& mapping) {
  CheckAllRows(graph);
  if (vertices.rows() == graph.num_rows + 1) {
    const int64_t count = ReadIds(vertices, graph.num_rows, graph.num_rows + 1)[0];
    if (count != size) {
      Fail("graph_sizes must equal the count that ends ", vertices.name, ", ", count, ", got ",
           size);
    }
  }
  if (graph.indptr[size] != graph.num_edges) {
    Fail("rows of ", graph.name, " from its size, ", size, ", on must be empty, got ",
         graph.num_edges - graph.indptr[size], " entries there");
  }
  const IdMap local_ids = IdMap::OfDistinct(ReadIdsBelow(vertices, size, graph.num_cols),
                                            graph.num_cols, vertices.name);

  const Selection selection = {Buffer<int64_t>(size + 1), Buffer<SelectedEdge>(graph.num_edges)};
  std::copy_n(graph.indptr, size + 1, selection.indptr.data());
  ParallelFor(graph.num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; ++position) {
      const int32_t column = local_ids.Find(CheckedColumn(graph, position));
      if (column == IdMap::kAbsent) {
        Fail("columns of ", graph.name, " must be among the first ", size, " ids of ",
             vertices.name, ", got ", graph.indices[position]);
      }
      selection.edges[position] = {static_cast<uint32_t>(column), static_cast<uint32_t>(position)};
    }
  });

  WriteWithNewIds(selection, compact);
  if (mapping) WriteWithParentValues(selection, graph, mapping);
}

}  // namespace mxdgl
