#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// One edge each way wherever the square `graph` has any, in sorted rows. An edge stands for the
// parallel edges in its own direction or, if there are none, for those in the other. It holds the
// sum of their weights, or a new int64 id. `mapping`, unless null, lists the least of their ids.
inline Kernel<void(const Csr& graph, const CsrAllocator& allocate, const CsrAllocator& mapping)>
    ToBidirected;

}  // namespace mxdgl
