#include "kernel/structure/reverse.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/transpose_cache.h"

namespace mxdgl::cpu {
namespace {

void Reverse(const Csr& graph, const CsrAllocator& allocate) {
  CheckIndptr(graph);
  const std::shared_ptr<const EdgeGroups> transpose = Transpose(graph);
  const CsrBuffers out = allocate(graph.num_edges);
  std::copy(transpose->offsets.begin(), transpose->offsets.end(), out.indptr);
  ParallelFor(graph.num_edges, kGrain, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      out.indices[i] = transpose->rows[i];
      static_cast<int64_t*>(out.values)[i] = EdgeIdAt(graph, transpose->positions[i]);
    }
  });
}

const OnCpu kReverse(mxdgl::Reverse, Reverse);

}  // namespace
}  // namespace mxdgl::cpu
