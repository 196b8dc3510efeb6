#include "kernel/structure/adjacency.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

void Adjacency(const Csr& graph, const CsrAllocator& allocate) {
  CheckIndptr(graph);
  const CsrBuffers out = allocate(graph.num_edges);
  ParallelFor(graph.num_rows + 1, 4 * kGrain, [&](int64_t begin, int64_t end) {
    std::copy(graph.indptr + begin, graph.indptr + end, out.indptr + begin);
  });
  ParallelFor(graph.num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t position = begin; position < end; ++position) {
      out.indices[position] = CheckedColumn(graph, position);
      static_cast<float*>(out.values)[position] = 1;
    }
  });
}

const OnCpu kAdjacency(mxdgl::Adjacency, Adjacency);

}  // namespace
}  // namespace mxdgl::cpu
