#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The graph of `shape` whose edge i runs from src[i] to dst[i], which are integers. It holds
// values[i], or the int64 i if `values` is null. Within a row, edges keep their order.
inline Kernel<void(const Array& src, const Array& dst, const Array* values, const Shape& shape,
                   const CsrAllocator& allocate)>
    FromEdges;

}  // namespace mxdgl
