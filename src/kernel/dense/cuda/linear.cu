// The products are cuBLAS's, and the epilogue is a pass of its own.
#include "kernel/core/cuda/launch.h"
#include "kernel/dense/cuda/gemm.h"
#include "kernel/dense/linear.h"

namespace mxdgl::cuda {
namespace {

// One array for the parts side by side. A single part is its own.
Array WholeOf(const std::vector<Array>& parts) {
  return parts.size() == 1 ? parts[0] : Scratch(parts[0].dtype, {parts[0].rows(), WidthOf(parts)});
}

template <class T>
void CopyColumns(T* part, int64_t size, int64_t width, T* whole, int64_t stride, bool joins) {
  ForEach(size, [=] __device__(int64_t i) {
    T& element = whole[i / width * stride + i % width];
    joins ? element = part[i] : part[i] = element;
  });
}

void CopyParts(const std::vector<Array>& parts, const Array& whole, bool joins) {
  if (parts.size() == 1) return;
  DispatchFloat(whole.dtype, [&](auto type) {
    using T = decltype(type);
    T* columns = whole.As<T>();
    for (const Array& part : parts) {
      CopyColumns(part.As<T>(), part.size(), part.width(), columns, whole.width(), joins);
      columns += part.width();
    }
  });
}

Array DroppedData(const Product& product) {
  if (!product.dropout.is_active()) return product.data;
  const Array dropped = Scratch(product.data.dtype, product.data.shape);
  DropElements(product.data, product.dropout, dropped);
  return dropped;
}

void Linear(const std::vector<Product>& products, const Epilogue& epilogue,
            const std::vector<Array>& outs) {
  const ScratchScope scope;
  const Array sum = WholeOf(outs);
  if (epilogue.residual) Copy(*epilogue.residual, sum);
  for (size_t i = 0; i < products.size(); ++i) {
    const Product& x = products[i];
    Gemm({DroppedData(x), false}, {x.weight, x.is_transposed}, sum, i > 0 || epilogue.residual);
  }
  if (epilogue.bias || epilogue.changes_gradient()) {
    BiasActivation(sum, {epilogue.bias, {}, epilogue.activation, epilogue.dropout}, sum);
  }
  CopyParts(outs, sum, /*joins=*/false);
}

void LinearGradient(const std::vector<Product>& products, const Epilogue& epilogue,
                    const Array& out, const std::vector<Array>& out_grads, const Array* bias_grad,
                    const Array* sum_grad) {
  const ScratchScope scope;
  Array gradient = WholeOf(out_grads);
  CopyParts(out_grads, gradient, /*joins=*/true);
  if (epilogue.changes_gradient()) {
    gradient = sum_grad ? *sum_grad : Scratch(out.dtype, out.shape);
    ActivationGradient(out, epilogue, out_grads[0], gradient);
  } else if (sum_grad) {
    Copy(gradient, *sum_grad);
  }
  if (bias_grad) BiasGradient(gradient, *bias_grad);
  for (const Product& x : products) {
    if (x.data_grad) {
      Gemm({gradient, false}, {x.weight, !x.is_transposed}, *x.data_grad);
      if (x.dropout.is_active()) DropElements(*x.data_grad, x.dropout, *x.data_grad);
    }
    if (!x.weight_grad) continue;
    const Array data = DroppedData(x);
    Gemm({x.is_transposed ? gradient : data, true}, {x.is_transposed ? data : gradient, false},
         *x.weight_grad);
  }
}

const OnCuda kLinear(mxdgl::Linear, Linear);
const OnCuda kLinearGradient(mxdgl::LinearGradient, LinearGradient);

}  // namespace
}  // namespace mxdgl::cuda
