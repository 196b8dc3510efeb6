#include "kernel/core/cuda/ids.h"
#include "kernel/structure/cuda/id_map.h"
#include "kernel/structure/cuda/selection.h"
#include "kernel/structure/graph_compact.h"

namespace mxdgl::cuda {
namespace {

void GraphCompact(const Csr& csr, const Array& vertices, int64_t size, const CsrAllocator& compact,
                  const CsrAllocator& mapping) {
  const ScratchScope scope;
  const CheckedCsr graph = CheckIndptr(csr);
  CheckCompactSize(csr, vertices, size,
                   [&](int64_t i) { return Fetch(ReadIds(vertices, i, i + 1)); });
  const IdMap local_ids =
      IdMap::OfDistinct(ReadIdsBelow(vertices, size, csr.num_cols), size, vertices.name);
  const Fault unlisted =
      Watch([=](int64_t position) { FailUnlisted(csr, position, vertices, size); });
  const Selection selection = {size, csr.num_edges, csr.indptr,
                               LocalColumns(graph, local_ids, unlisted), nullptr};
  WriteWithNewIds(selection, compact);
  if (mapping) WriteWithParentValues(selection, csr, mapping);
}

const OnCuda kGraphCompact(mxdgl::GraphCompact, GraphCompact);

}  // namespace
}  // namespace mxdgl::cuda
