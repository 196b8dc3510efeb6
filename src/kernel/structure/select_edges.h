#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// What a new graph leaves out. Each array may be null.
struct EdgeFilter {
  // The distinct nodes that stay, in their new order. Either both are given, or neither.
  const Array* dst_nodes;
  const Array* src_nodes;
  const Array* removed;  // Edge ids.
  bool removes_loops;
};

// Within a row, edges keep their order. Weights stay. Ids become int64 and run from 0 without gaps:
// in storage order if nodes are selected, and otherwise in their old order. `mapping`, unless null,
// lists each edge's old id by its new one.
inline Kernel<void(const Csr& graph, const EdgeFilter& filter, const CsrAllocator& allocate,
                   const CsrAllocator& mapping)>
    SelectEdges;

}  // namespace mxdgl
