#pragma once

#include "kernel/array.h"

namespace mxdgl {

// Turns a sampled matrix, whose row i belongs to vertices[i] and whose columns are parent ids, into
// a size x size graph whose columns index `vertices`. Storage order is kept, and the values are
// int64 ids in that order. `mapping`, unless empty, receives the structure with the old values.
//
// Only the first `size` vertices are read. If there is one more than the matrix has rows, the last
// is a sampler's count, and must equal `size`.
void GraphCompact(const Csr& graph, const Array& vertices, int64_t size,
                  const CsrAllocator& compact, const CsrAllocator& mapping);

}  // namespace mxdgl
