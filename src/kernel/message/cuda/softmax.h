// Online softmax: the maximum and sum in one pass. The sum is rescaled whenever the maximum rises.
#pragma once

#include <cmath>

#include "kernel/core/cuda/launch.h"
#include "kernel/message/message.h"

namespace mxdgl::cuda {

template <class Acc>
struct OnlineSoftmax {
  // What two merged sums were multiplied by.
  struct Scales {
    Acc own;
    Acc other;
  };

  __device__ static OnlineSoftmax Empty() { return {-INFINITY, 0}; }
  __device__ static OnlineSoftmax Of(Acc score) { return {score, 1}; }

  __device__ Scales Merge(const OnlineSoftmax& other) {
    const bool rises = IsNewExtremum(Reducer::kMax, other.maximum, maximum);
    const Acc lower = rises ? maximum : other.maximum;
    if (rises) maximum = other.maximum;
    // Term(maximum) without the exponential. It is NaN for +inf.
    const Acc top = maximum == -INFINITY ? 0 : maximum - maximum + 1, bottom = Term(lower);
    const Scales scales = {rises ? bottom : top, rises ? top : bottom};
    sum = sum * scales.own + other.sum * scales.other;
    return scales;
  }

  // A group of nothing but -inf is not shifted, so that all its terms are 0.
  __device__ Acc Term(Acc score) const {
    return std::exp(score - (maximum == -INFINITY ? 0 : maximum));
  }

  __device__ Acc Normalize(Acc term) const { return sum == 0 ? 0 : term / sum; }
  __device__ Acc Weight(Acc score) const { return Normalize(Term(score)); }

  Acc maximum;
  Acc sum;
};

}  // namespace mxdgl::cuda
