// A dense layer: a sum of matrix products, followed by an epilogue.
#pragma once

#include <optional>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/dense/bias_activation.h"

namespace mxdgl {

// dropout(data) @ weight, with data of (rows, K) and a weight of (K, M) or its transpose.
struct Product {
  Array data;
  Array weight;
  bool is_transposed;
  Dropout dropout = {};

  // Only for LinearGradient, which writes those that are given.
  std::optional<Array> data_grad = {};
  const Array* weight_grad = nullptr;
};

// Side by side, `outs` are the (rows, M) result. With several, the epilogue may only have a bias
// and a residual. The bits of this result and of the gradients do not depend on the thread count.
inline Kernel<void(const std::vector<Product>& products, const Epilogue& epilogue,
                   const std::vector<Array>& outs)>
    Linear;

// `out` is the first result. `sum_grad` is the gradient of the products' sum, and so of the
// residual. It and `bias_grad` may be null.
inline Kernel<void(const std::vector<Product>& products, const Epilogue& epilogue, const Array& out,
                   const std::vector<Array>& out_grads, const Array* bias_grad,
                   const Array* sum_grad)>
    LinearGradient;

// The width of the parts side by side.
inline int64_t WidthOf(const std::vector<Array>& parts) {
  int64_t width = 0;
  for (const Array& part : parts) width += part.width();
  return width;
}

}  // namespace mxdgl
