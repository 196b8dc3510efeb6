#pragma once

#include <optional>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"
#include "kernel/dense/activation.h"

namespace mxdgl {

// What follows a product or a sum x: dropout(activation(x + bias + residual)).
struct Epilogue {
  // Whether the gradient of x differs from that of the result.
  bool changes_gradient() const { return activation != Activation::kNone || dropout.is_active(); }

  std::optional<Array> bias = {};      // It repeats along x.
  std::optional<Array> residual = {};  // Shaped like x.
  Activation activation = Activation::kNone;
  Dropout dropout = {};
};

// `out` may be `data`.
inline Kernel<void(const Array& data, const Epilogue& epilogue, const Array& out)> BiasActivation;

// The gradient of x, given the result `out`, which is read only if there is an activation.
inline Kernel<void(const Array& out, const Epilogue& epilogue, const Array& out_grad,
                   const Array& data_grad)>
    ActivationGradient;

inline void AddTo(const Array& sum, const Array& term) { BiasActivation(sum, {{}, term}, sum); }

// Drops elements of a dense array. It is its own gradient.
inline void DropElements(const Array& data, const Dropout& dropout, const Array& out) {
  BiasActivation(data, {{}, {}, Activation::kNone, dropout}, out);
}

// Sums the gradient of x along the axes on which the bias repeats.
void BiasGradient(const Array& data_grad, const Array& bias_grad);

}  // namespace mxdgl
