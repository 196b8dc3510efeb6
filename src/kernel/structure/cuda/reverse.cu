#include "kernel/structure/cuda/edge_order.h"
#include "kernel/structure/reverse.h"

namespace mxdgl::cuda {
namespace {

void Reverse(const Csr& graph, const CsrAllocator& allocate) {
  const EdgeOrder order = EdgeOrder::ByNode(CheckIndptr(graph), Target::kSource);
  const CsrBuffers out = allocate(graph.num_edges);
  CopyItems(order.offsets, order.num_groups + 1, out.indptr);
  ForEach(graph.num_edges, [=] __device__(int64_t entry) {
    out.indices[entry] = order.destinations[order.positions[entry]];
    static_cast<int64_t*>(out.values)[entry] = order.graph.EdgeId(order.positions[entry]);
  });
}

const OnCuda kReverse(mxdgl::Reverse, Reverse);

}  // namespace
}  // namespace mxdgl::cuda
