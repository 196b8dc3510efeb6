#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// A matrix of floats, written out. Entries that share a place add up.
inline Kernel<void(const Csr& matrix, const Array& out)> ToDense;

}  // namespace mxdgl
