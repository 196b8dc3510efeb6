// Graphs joined along the diagonal, and taken apart again. Ids become int64.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Each graph's ids follow on from the last's. Weights are converted to `dtype`. `sizes` is (graphs,
// 3) int64: each one's numbers of rows, columns and ids.
inline Kernel<void(const std::vector<Csr>& graphs, DType dtype, const CsrAllocator& allocate,
                   const Array& sizes)>
    BatchGraphs;

// The batch, of `shape`, of some `members` of a larger one. `starts` is (graphs + 1, 3) int64: the
// first row, column and edge id of each graph in `packed`, and last their totals.
inline Kernel<void(const Csr& packed, const Array& starts, const Array& members, const Shape& shape,
                   const CsrAllocator& allocate)>
    TakeGraphs;

struct BatchPart {
  RowSpan rows;
  RowSpan columns;
  CsrAllocator allocate;
};

// Each part's ids run from 0 without gaps, in their old order. `mapping`, unless null, has a row
// for each part, which lists the old ids.
inline Kernel<void(const Csr& batch, const std::vector<BatchPart>& parts,
                   const CsrAllocator& mapping)>
    Unbatch;

}  // namespace mxdgl
