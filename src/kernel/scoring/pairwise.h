#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/scoring/metric.h"

namespace mxdgl {

// out[c, i, j] = metric(a[c, i], b[c, j]). A pair gives the same bits in any call with two or more
// rows of b. Distances come from differences, since expanding the square loses a small one between
// large rows.
inline Kernel<void(const Array& a, const Array& b, Metric metric, const Array& out)> Pairwise;

// Either gradient may be null. `a_grad` may also be shaped (chunks * rows, width).
inline Kernel<void(const Array& a, const Array& b, Metric metric, const Array& out,
                   const Array& out_grad, const Array* a_grad, const Array* b_grad)>
    PairwiseGradient;

}  // namespace mxdgl
