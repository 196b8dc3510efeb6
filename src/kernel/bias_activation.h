#pragma once

#include "kernel/activation.h"
#include "kernel/array.h"

namespace mxdgl {

// out = activation(data + bias), where `bias` may be null, and repeats along `data`. `out` may
// be `data`.
void BiasActivation(const Array& data, const Array* bias, Activation activation, const Array& out);

// Either gradient may be null.
void BiasActivationGradient(const Array& out, Activation activation, const Array& out_grad,
                            const Array* data_grad, const Array* bias_grad);

}  // namespace mxdgl
