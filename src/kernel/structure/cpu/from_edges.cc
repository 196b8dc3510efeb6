#include "kernel/structure/from_edges.h"

#include "kernel/core/cpu/ids.h"
#include "kernel/structure/cpu/sort_into_rows.h"

namespace mxdgl::cpu {
namespace {

void FromEdges(const Array& src, const Array& dst, const Array* values, const Shape& shape,
               const CsrAllocator& allocate) {
  const DType dtype = values ? values->dtype : DType::kInt64;
  const EdgeList edges = {
      src.rows(), [&](const EdgeRun& run, uint32_t* out) { ReadNodes(dst, shape[0], run, out); },
      [&](const EdgeRun& run, uint32_t* out) { ReadNodes(src, shape[1], run, out); },
      values ? values->data : nullptr, dtype};
  SortIntoRows(edges, shape[0], dtype, allocate);
}

const OnCpu kFromEdges(mxdgl::FromEdges, FromEdges);

}  // namespace
}  // namespace mxdgl::cpu
