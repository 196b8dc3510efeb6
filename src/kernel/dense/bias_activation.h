#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/dense/activation.h"

namespace mxdgl {

// out = activation(data + bias), where `bias` may be null, and repeats along `data`. `out` may
// be `data`.
inline Kernel<void(const Array& data, const Array* bias, Activation activation, const Array& out)>
    BiasActivation;

inline Kernel<void(const Array& out, Activation activation, const Array& out_grad,
                   const Array& data_grad)>
    ActivationGradient;

inline void AddTo(const Array& sum, const Array& term) {
  BiasActivation(sum, &term, Activation::kNone, sum);
}

// Either gradient may be null.
void BiasActivationGradient(const Array& out, Activation activation, const Array& out_grad,
                            const Array* data_grad, const Array* bias_grad);

}  // namespace mxdgl
