#pragma once

#include "kernel/array.h"
#include "kernel/device.h"
#include "kernel/message.h"

namespace mxdgl {

// The number of edges at each source or each destination, as int64.
inline Kernel<void(const Csr& graph, Target target, const Array& out)> Degrees;

}  // namespace mxdgl
