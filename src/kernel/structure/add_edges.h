#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Each row of `graph`, followed by that of `added`, whose shape is the same. Both hold weights of
// one type, or both hold ids. Those become int64, and the ones of `added` follow the graph's.
inline Kernel<void(const Csr& graph, const Csr& added, const CsrAllocator& allocate)> AddEdges;

}  // namespace mxdgl
