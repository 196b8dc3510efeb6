#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// out[i] = data[ids[i]]. An id that is not a row is an error.
inline Kernel<void(const Array& data, const Array& ids, const Array& out)> GatherRows;

// Repeated ids add up in their order.
inline Kernel<void(const Array& ids, const Array& out_grad, const Array& data_grad)>
    GatherRowsGradient;

}  // namespace mxdgl
