#include "kernel/core/cuda/checked_csr.h"
#include "kernel/structure/degrees.h"

namespace mxdgl::cuda {
namespace {

void Degrees(const Csr& csr, Target target, const Array& out) {
  const CheckedCsr graph = CheckIndptr(csr);
  auto* degrees = out.As<unsigned long long>();
  if (target == Target::kDestination) {
    ForEach(graph.num_rows, [=] __device__(int64_t row) { degrees[row] = graph.Row(row).size(); });
    return;
  }
  Clear(out);
  ForEach(graph.num_edges,
          [=] __device__(int64_t at) { atomicAdd(degrees + graph.Column(at), 1ull); });
}

const OnCuda kDegrees(mxdgl::Degrees, Degrees);

}  // namespace
}  // namespace mxdgl::cuda
