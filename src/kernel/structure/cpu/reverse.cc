#include "kernel/structure/reverse.h"

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/structure/cpu/sort_into_rows.h"

namespace mxdgl::cpu {
namespace {

void Reverse(const Csr& graph, bool keeps_values, const CsrAllocator& allocate) {
  CheckIndptr(graph);
  const EdgeList edges = {
      graph.num_edges, [&](const EdgeRun& run, uint32_t* out) { ReadColumns(graph, run, out); },
      [&](const EdgeRun& run, uint32_t* out) {
        ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, out);
      },
      keeps_values || !graph.has_weights() ? graph.values : nullptr, graph.dtype};
  SortIntoRows(edges, graph.num_cols, keeps_values ? graph.dtype : DType::kInt64, allocate);
}

const OnCpu kReverse(mxdgl::Reverse, Reverse);

}  // namespace
}  // namespace mxdgl::cpu
