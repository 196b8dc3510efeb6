// A graph's edges by their ids. Results are int64.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Checks the whole graph, and returns the number of rows that its edge data must have.
inline Kernel<int64_t(const Csr& graph)> CountIds;

// The ends of all edges, in order of id and then of position. `ids` may be null.
inline Kernel<void(const Csr& graph, const Array& src, const Array& dst, const Array* ids)>
    ListEdges;

// The ends of the first stored edge that has each of `ids`, and its value in the graph's type.
inline Kernel<void(const Csr& graph, const Array& ids, const Array& src, const Array& dst,
                   const Array& values)>
    FindEdges;

}  // namespace mxdgl
