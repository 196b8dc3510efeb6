// Turns sampled rows into a block in two steps, since the block's shape is the first step's result.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// Lists `first`, with any repeats, and then the other columns of `graphs` by first appearance. They
// are the columns of the result's only row, whose values are int8 ones.
inline Kernel<void(const Array& first, const std::vector<Csr>& graphs,
                   const CsrAllocator& allocate)>
    CollectSources;

// `sampled`, with each column replaced by its first index in `sources`. The values are int64 ids in
// storage order or, if `parent` is not null, the parent's values at the positions that `sampled`
// holds.
inline Kernel<void(const Csr& sampled, const Array& sources, const Csr* parent,
                   const CsrAllocator& allocate)>
    RelabelColumns;

// The first rows of one of SampleLayers' graphs, with values as from RelabelColumns.
inline Kernel<void(const Csr& padded, int64_t num_rows, const Csr* parent,
                   const CsrAllocator& allocate)>
    CropBlock;

[[noreturn]] inline void FailSource(const Array& sources, const Csr& sampled, int64_t position) {
  Fail(sources.name, " lacks ", Fetch(sampled.indices + position));
}

[[noreturn]] inline void FailParentEdge(const Csr& parent, int64_t position) {
  Fail(parent.name, " has no edge ", position);
}

}  // namespace mxdgl
