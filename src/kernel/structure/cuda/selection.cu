#include "kernel/core/cuda/launch.h"
#include "kernel/structure/cuda/selection.h"

namespace mxdgl::cuda {
namespace {

// Writes indptr and indices, and returns the buffer for the values.
void* WriteStructure(const Selection& selection, const CsrAllocator& allocate) {
  const CsrBuffers out = allocate(selection.num_edges);
  CopyItems(selection.indptr, selection.num_rows + 1, out.indptr);
  CopyItems(selection.columns, selection.num_edges, out.indices);
  return out.values;
}

template <class T>
void Gather(const T* values, const uint32_t* positions, int64_t count, T* out) {
  ForEach(count, [=] __device__(int64_t i) { out[i] = values[positions ? positions[i] : i]; });
}

}  // namespace

void WriteWithNewIds(const Selection& selection, const CsrAllocator& allocate) {
  auto* ids = static_cast<int64_t*>(WriteStructure(selection, allocate));
  ForEach(selection.num_edges, [=] __device__(int64_t i) { ids[i] = i; });
}

void WriteWithParentValues(const Selection& selection, const Csr& parent,
                           const CsrAllocator& allocate) {
  GatherValues(parent, selection.positions, selection.num_edges,
               WriteStructure(selection, allocate));
}

void GatherValues(const Csr& graph, const uint32_t* positions, int64_t count, void* out) {
  Dispatch(graph.dtype, [&](auto type) {
    using T = decltype(type);
    Gather(static_cast<const T*>(graph.values), positions, count, static_cast<T*>(out));
  });
}

}  // namespace mxdgl::cuda
