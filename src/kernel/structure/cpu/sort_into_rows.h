// Builds a CSR from edges in any order. They are sorted inside the result's own arrays, so the only
// working memory is one bucket for each thread.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/structure/cpu/buckets.h"

namespace mxdgl::cpu {

struct EdgeList {
  int64_t size;
  KeyReader read_rows;
  KeyReader read_columns;
  const void* values;  // If null, each edge's value is its index.
  DType dtype;         // Of `values`.
};

// Within a row, edges keep their order. The values become `dtype`: their own type, or int64.
void SortIntoRows(const EdgeList& edges, int64_t num_rows, DType dtype,
                  const CsrAllocator& allocate);

}  // namespace mxdgl::cpu
