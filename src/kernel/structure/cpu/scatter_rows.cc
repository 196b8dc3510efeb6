#include "kernel/structure/scatter_rows.h"

#include "kernel/core/cpu/ids.h"
#include "kernel/structure/cpu/sort_into_rows.h"

namespace mxdgl::cpu {
namespace {

void ScatterRows(const Csr& rows, const Array& nodes, bool transposes, const Shape& shape,
                 const CsrAllocator& allocate) {
  CheckIndptr(rows);
  const Buffer<int64_t> owners = ReadIdsBelow(nodes, rows.num_rows, shape[transposes]);
  const auto read_owners = [&](const EdgeRun& run, uint32_t* out) {
    ReadGroups(rows.indptr, rows.num_rows, run.begin, run.count, out);
    run.ForEach([&](int64_t i, int64_t) { out[i] = static_cast<uint32_t>(owners[out[i]]); });
  };
  EdgeList edges = {rows.num_edges, read_owners,
                    [&](const EdgeRun& run, uint32_t* out) { ReadColumns(rows, run, out); },
                    rows.values, rows.dtype};
  if (transposes) std::swap(edges.read_rows, edges.read_columns);
  SortIntoRows(edges, shape[0], rows.dtype, allocate);
}

const OnCpu kScatterRows(mxdgl::ScatterRows, ScatterRows);

}  // namespace
}  // namespace mxdgl::cpu
