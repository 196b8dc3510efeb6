#include "kernel/degrees.h"

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/edge_order.h"
#include "kernel/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

void Degrees(const Csr& graph, Target target, const Array& out) {
  CheckAllRows(graph);
  const EdgeOrder order = EdgeOrder::ByNode(graph, target);
  ParallelFor(out.rows(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t node = begin; node < end; ++node) out.As<int64_t>()[node] = order.SizeOf(node);
  });
}

const OnCpu kDegrees(mxdgl::Degrees, Degrees);

}  // namespace
}  // namespace mxdgl::cpu
