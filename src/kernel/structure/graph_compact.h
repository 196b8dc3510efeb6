#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Turns a sampled matrix, whose row i belongs to vertices[i] and whose columns are parent ids, into
// a size x size graph whose columns index `vertices`. Storage order is kept, and the values are
// int64 ids in that order. `mapping`, unless empty, receives the structure with the old values.
//
// Only the first `size` vertices are read. If there is one more than the matrix has rows, the last
// is a sampler's count, and must equal `size`.
inline Kernel<void(const Csr& graph, const Array& vertices, int64_t size,
                   const CsrAllocator& compact, const CsrAllocator& mapping)>
    GraphCompact;

template <class IdAt>
void CheckCompactSize(const Csr& graph, const Array& vertices, int64_t size, IdAt vertex_at) {
  const int64_t count = vertices.rows() == graph.num_rows + 1 ? vertex_at(graph.num_rows) : size;
  if (count != size) {
    Fail("graph_sizes must equal the count that ends ", vertices.name, ", ", count, ", got ", size);
  }
  if (const int64_t rest = graph.num_edges - Fetch(graph.indptr + size)) {
    Fail("rows of ", graph.name, " from its size, ", size, ", on must be empty, got ", rest,
         " entries there");
  }
}

[[noreturn]] inline void FailUnlisted(const Csr& graph, int64_t position, const Array& vertices,
                                      int64_t size) {
  Fail("columns of ", graph.name, " must be among the first ", size, " ids of ", vertices.name,
       ", got ", Fetch(graph.indices + position));
}

}  // namespace mxdgl
