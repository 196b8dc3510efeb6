#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/scoring/loss.h"

namespace mxdgl {

// The loss of each positive against its row of negatives. A negative of -inf is left out.
inline Kernel<void(const Array& positives, const Array& negatives, const Loss& loss,
                   const Array& out)>
    RankingLoss;

// Either gradient may be null.
inline Kernel<void(const Array& positives, const Array& negatives, const Loss& loss,
                   const Array& out_grad, const Array* positives_grad, const Array* negatives_grad)>
    RankingLossGradient;

}  // namespace mxdgl
