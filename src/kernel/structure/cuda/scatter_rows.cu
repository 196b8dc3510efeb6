#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/structure/cuda/selection.h"
#include "kernel/structure/scatter_rows.h"

namespace mxdgl::cuda {
namespace {

void ScatterRows(const Csr& csr, const Array& nodes, bool transposes, const Shape& shape,
                 const CsrAllocator& allocate) {
  const CheckedCsr rows = CheckIndptr(csr);
  const int64_t* owners = ReadIdsBelow(nodes, csr.num_rows, shape[transposes]);
  uint32_t* keys = Scratch<uint32_t>(csr.num_edges);
  ForEach(csr.num_edges, [=] __device__(int64_t at) {
    keys[at] = static_cast<uint32_t>(transposes ? rows.Column(at) : owners[rows.RowOf(at)]);
  });
  const IndexGroups groups = GroupIndices(keys, csr.num_edges, shape[0]);
  const CsrBuffers out = allocate(csr.num_edges);
  CopyItems(groups.offsets, shape[0] + 1, out.indptr);
  ForEach(csr.num_edges, [=] __device__(int64_t entry) {
    const uint32_t at = groups.indices[entry];
    out.indices[entry] = transposes ? owners[rows.RowOf(at)] : rows.Column(at);
  });
  GatherValues(csr, groups.indices, csr.num_edges, out.values);
}

const OnCuda kScatterRows(mxdgl::ScatterRows, ScatterRows);

}  // namespace
}  // namespace mxdgl::cuda
