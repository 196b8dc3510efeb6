#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/message/message.h"

namespace mxdgl {

// The softmax of `logits` over the edges that share a source or a destination, for each column on
// its own. Edge ids must be distinct. A group of nothing but -inf gives 0, as do rows of no edge.
inline Kernel<void(const Csr& graph, Target group, const Array& logits, const Array& out)>
    EdgeSoftmax;

inline Kernel<void(const Csr& graph, Target group, const Array& out, const Array& out_grad,
                   const Array& logits_grad)>
    EdgeSoftmaxGradient;

}  // namespace mxdgl
