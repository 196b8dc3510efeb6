// Products in which each row of `a`, (rows, K), meets one of the matrices of `b`, (groups, K, M).
// No matrix is copied for a row.
#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// How `groups` tells which rows meet which matrix.
enum class Grouping {
  kLengths,  // The first groups[0] rows meet b[0], the next groups[1] meet b[1], and so on.
  kIndices,  // Row i meets b[groups[i]].
};

inline Kernel<void(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                   const Array& out)>
    SegmentMm;

// Either gradient may be null. A matrix that no row meets gets zeros.
inline Kernel<void(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                   const Array& out_grad, const Array* a_grad, const Array* b_grad)>
    SegmentMmGradient;

}  // namespace mxdgl
