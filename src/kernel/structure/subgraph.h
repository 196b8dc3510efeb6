#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// The subgraph induced by `vertices`, which must be distinct rows of `graph`: its vertex i is
// vertices[i]. Rows are sorted stably by new column, and the values are int64 ids in storage order.
// `mapping`, unless empty, receives the same structure with the parent's values.
inline Kernel<void(const Csr& graph, const Array& vertices, const CsrAllocator& subgraph,
                   const CsrAllocator& mapping)>
    Subgraph;

}  // namespace mxdgl
