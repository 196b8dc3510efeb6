// The loss -log(softmax(logits[i])[labels[i]]) for logits of (rows, classes). A row with a negative
// label has no loss and no gradient, and does not count towards a mean.
#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

enum class LossReduction { kMean, kSum, kNone };

// `out` has the accumulator's type, and one element or one for each row. A mean of nothing is 0.
inline Kernel<void(const Array& logits, const Array& labels, LossReduction reduction,
                   const Array& out)>
    SoftmaxCrossEntropy;

inline Kernel<void(const Array& logits, const Array& labels, LossReduction reduction,
                   const Array& out_grad, const Array& logits_grad)>
    SoftmaxCrossEntropyGradient;

}  // namespace mxdgl
