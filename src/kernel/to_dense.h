#pragma once

#include "kernel/array.h"

namespace mxdgl {

// A matrix of floats, written out. Entries that share a place add up.
void ToDense(const Csr& matrix, const Array& out);

}  // namespace mxdgl
