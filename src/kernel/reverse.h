#pragma once

#include "kernel/array.h"

namespace mxdgl {

// The transpose of `graph`, with sorted rows, and with its edge ids as int64 values.
void Reverse(const Csr& graph, const CsrAllocator& allocate);

}  // namespace mxdgl
