#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"

namespace mxdgl {

// Drops elements of a dense array. It is its own gradient.
inline Kernel<void(const Array& data, const Dropout& dropout, const Array& out)> DropElements;

}  // namespace mxdgl
