// From sampled rows to a block, in two steps, because the second's shape is the first's result.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/array.h"

namespace mxdgl {

// `first`, repeats and all, and then the other columns of `graphs` in order of first appearance.
// They are the columns of the result's only row, whose values are int8 ones.
void CollectSources(const Array& first, const std::vector<Csr>& graphs,
                    const CsrAllocator& allocate);

// `sampled`, with each column replaced by its first index in `sources`. The values are int64 ids in
// storage order or, if `parent` is not null, the parent's values at the positions that `sampled`
// holds.
void RelabelColumns(const Csr& sampled, const Array& sources, const Csr* parent,
                    const CsrAllocator& allocate);

// The first rows of one of SampleLayers' graphs, with values as from RelabelColumns.
void CropBlock(const Csr& padded, int64_t num_rows, const Csr* parent,
               const CsrAllocator& allocate);

}  // namespace mxdgl
