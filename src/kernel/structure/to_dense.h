#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Converts a CSR matrix of floats to dense. Duplicate entries add up.
inline Kernel<void(const Csr& matrix, const Array& out)> ToDense;

}  // namespace mxdgl
