// Products in which each row of `a`, (rows, K), meets one of the matrices of `b`, (groups, K, M).
// No matrix is copied for a row.
#pragma once

#include "kernel/array.h"

namespace mxdgl {

// How `groups` tells which rows meet which matrix.
enum class Grouping {
  kLengths,  // The first groups[0] rows meet b[0], the next groups[1] meet b[1], and so on.
  kIndices,  // Row i meets b[groups[i]].
};

void GroupedMm(const Array& a, const Array& b, const Array& groups, Grouping grouping,
               const Array& out);

// Either gradient may be null. A matrix that no row meets gets zeros.
void GroupedMmGradient(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                       const Array& out_grad, const Array* a_grad, const Array* b_grad);

}  // namespace mxdgl
