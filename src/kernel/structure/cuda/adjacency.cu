#include "kernel/core/cuda/checked_csr.h"
#include "kernel/structure/adjacency.h"

namespace mxdgl::cuda {
namespace {

void Adjacency(const Csr& csr, const CsrAllocator& allocate) {
  const CheckedCsr graph = CheckIndptr(csr);
  const CsrBuffers out = allocate(graph.num_edges);
  CopyItems(graph.indptr, graph.num_rows + 1, out.indptr);
  ForEach(graph.num_edges, [=] __device__(int64_t position) {
    out.indices[position] = graph.Column(position);
    static_cast<float*>(out.values)[position] = 1;
  });
}

const OnCuda kAdjacency(mxdgl::Adjacency, Adjacency);

}  // namespace
}  // namespace mxdgl::cuda
