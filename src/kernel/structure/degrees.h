#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/target.h"

namespace mxdgl {

// The number of edges at each source or each destination, or at each of `nodes` unless that is
// null, as int64.
inline Kernel<void(const Csr& graph, Target target, const Array* nodes, const Array& out)> Degrees;

}  // namespace mxdgl
