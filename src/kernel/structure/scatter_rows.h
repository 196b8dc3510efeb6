#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The graph of `shape` in which row i of `rows` belongs to nodes[i]: as its row, or as its column
// if `transposes`. It has the same values.
inline Kernel<void(const Csr& rows, const Array& nodes, bool transposes, const Shape& shape,
                   const CsrAllocator& allocate)>
    ScatterRows;

}  // namespace mxdgl
