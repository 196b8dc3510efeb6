#include "kernel/structure/cuda/edge_order.h"
#include "kernel/structure/cuda/selection.h"
#include "kernel/structure/reverse.h"

namespace mxdgl::cuda {
namespace {

void Reverse(const Csr& graph, bool keeps_values, const CsrAllocator& allocate) {
  const EdgeOrder order = EdgeOrder::ByNode(CheckIndptr(graph), Target::kSource);
  const CsrBuffers out = allocate(graph.num_edges);
  CopyItems(order.offsets, order.num_groups + 1, out.indptr);
  ForEach(graph.num_edges, [=] __device__(int64_t entry) {
    const uint32_t position = order.positions[entry];
    out.indices[entry] = order.destinations[position];
    if (!keeps_values) static_cast<int64_t*>(out.values)[entry] = order.graph.EdgeId(position);
  });
  if (keeps_values) GatherValues(graph, order.positions, graph.num_edges, out.values);
}

const OnCuda kReverse(mxdgl::Reverse, Reverse);

}  // namespace
}  // namespace mxdgl::cuda
