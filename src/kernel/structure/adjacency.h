#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The structure of `graph`, with float32 ones as values.
inline Kernel<void(const Csr& graph, const CsrAllocator& out)> Adjacency;

}  // namespace mxdgl
