#include "kernel/structure/degrees.h"

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/edge_order.h"

namespace mxdgl::cpu {
namespace {

void Degrees(const Csr& graph, Target target, const Array& out) {
  CheckIndptr(graph);
  const EdgeOrder order = EdgeOrder::ByNode(graph, target);
  ParallelFor(out.rows(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) out.As<int64_t>()[node] = order.SizeOf(node);
  });
}

const OnCpu kDegrees(mxdgl::Degrees, Degrees);

}  // namespace
}  // namespace mxdgl::cpu
