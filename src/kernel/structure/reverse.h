#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The transpose of `graph`, with sorted rows, and with its edge ids as int64 values.
inline Kernel<void(const Csr& graph, const CsrAllocator& allocate)> Reverse;

}  // namespace mxdgl
