#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/kept.h"
#include "kernel/structure/cuda/degrees.h"
#include "kernel/structure/degrees.h"

namespace mxdgl::cuda {
namespace {

struct ColumnCounts {
  KeptArray<uint32_t> counts;
};

uint32_t* CountColumns(const CheckedCsr& graph) {
  uint32_t* counts = FilledScratch<uint32_t>(graph.num_cols, 0);
  ForEach(graph.num_edges,
          [=] __device__(int64_t at) { atomicAdd(counts + graph.Column(at), 1u); });
  return counts;
}

void Degrees(const Csr& csr, Target target, const Array* nodes, const Array& out) {
  const bool is_out = target == Target::kSource;
  const CheckedCsr graph = is_out ? CheckIndptr(csr) : CheckIndptrEnds(csr);
  const uint32_t* out_degrees = is_out ? OutDegrees(graph) : nullptr;
  const int64_t* ids =
      nodes ? ReadIdsBelow(*nodes, out.rows(), is_out ? graph.num_cols : graph.num_rows) : nullptr;
  int64_t* degrees = out.As<int64_t>();
  ForEach(out.rows(), [=] __device__(int64_t i) {
    const int64_t node = ids ? ids[i] : i;
    degrees[i] = is_out ? out_degrees[node] : graph.Row(node).size();
  });
}

const OnCuda kDegrees(mxdgl::Degrees, Degrees);

}  // namespace

const uint32_t* OutDegrees(const CheckedCsr& graph) {
  const auto keep = [&] {
    const ScratchScope scope;
    return ColumnCounts{{CountColumns(graph), graph.num_cols}};
  };
  const uint32_t* kept = graph.kept ? graph.kept->Get(keep).counts.data() : nullptr;
  return kept ? kept : CountColumns(graph);
}

}  // namespace mxdgl::cuda
