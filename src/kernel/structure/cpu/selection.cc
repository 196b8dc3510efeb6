#include "kernel/structure/cpu/selection.h"

#include <algorithm>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

template <class ValueAt>
void Write(const Selection& selection, const CsrAllocator& allocate, ValueAt value_at) {
  const CsrBuffers out = allocate(selection.edges.size());
  auto* values = static_cast<decltype(value_at(0))*>(out.values);
  ParallelFor(selection.indptr.size(), 4 * kGrain, [&](int64_t begin, int64_t end) {
    std::copy(&selection.indptr[begin], &selection.indptr[end], out.indptr + begin);
  });
  ParallelFor(selection.edges.size(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      out.indices[i] = selection.edges[i].column;
      values[i] = value_at(i);
    }
  });
}

}  // namespace

void WriteWithNewIds(const Selection& selection, const CsrAllocator& allocate) {
  Write(selection, allocate, [](int64_t i) { return i; });
}

void WriteWithParentValues(const Selection& selection, const Csr& parent,
                           const CsrAllocator& allocate) {
  Dispatch(parent.dtype, [&](auto type) {
    const auto* values = static_cast<const decltype(type)*>(parent.values);
    Write(selection, allocate, [&](int64_t i) { return values[selection.edges[i].position]; });
  });
}

}  // namespace mxdgl::cpu
