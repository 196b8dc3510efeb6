#pragma once

#include "kernel/array.h"

namespace mxdgl {

// The structure of `graph`, with float32 ones as values.
void Adjacency(const Csr& graph, const CsrAllocator& out);

}  // namespace mxdgl
