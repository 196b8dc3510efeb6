#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The transpose of `graph`, with sorted rows. It holds the graph's own values if `keeps_values`,
// and otherwise its edge ids as int64.
inline Kernel<void(const Csr& graph, bool keeps_values, const CsrAllocator& allocate)> Reverse;

}  // namespace mxdgl
