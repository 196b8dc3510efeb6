#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// out[i][j] = matrix[j][i]
inline Kernel<void(const Array& matrix, const Array& out)> Transpose;

}  // namespace mxdgl
