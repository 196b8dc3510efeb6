#include <cmath>

#include "kernel/core/cuda/launch.h"
#include "kernel/dense/bias_activation.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Activate(const T* data, const T* bias, int64_t period, Activation activation, int64_t size,
              T* out) {
  ForEach(size, [=] __device__(int64_t i) {
    auto x = Widen(data[i]);
    if (bias) x += Widen(bias[i % period]);
    if (x < 0 && activation != Activation::kNone)
      x = activation == Activation::kRelu ? 0 : std::expm1(x);
    out[i] = Narrow<T>(x);
  });
}

template <class T>
void Differentiate(const T* out, Activation activation, const T* out_grad, int64_t size,
                   T* data_grad) {
  ForEach(size, [=] __device__(int64_t i) {
    const auto y = Widen(out[i]);
    auto gradient = Widen(out_grad[i]);
    if (activation == Activation::kRelu && y <= 0) gradient = 0;
    if (activation == Activation::kElu && y < 0) gradient *= y + 1;
    data_grad[i] = Narrow<T>(gradient);
  });
}

void BiasActivation(const Array& data, const Array* bias, Activation activation, const Array& out) {
  DispatchFloat(data.dtype, [&](auto type) {
    using T = decltype(type);
    Activate<T>(data.As<T>(), bias ? bias->As<T>() : nullptr, bias ? bias->size() : 1, activation,
                data.size(), out.As<T>());
  });
}

void ActivationGradient(const Array& out, Activation activation, const Array& out_grad,
                        const Array& data_grad) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Differentiate<T>(out.As<T>(), activation, out_grad.As<T>(), out.size(), data_grad.As<T>());
  });
}

const OnCuda kBiasActivation(mxdgl::BiasActivation, BiasActivation);
const OnCuda kActivationGradient(mxdgl::ActivationGradient, ActivationGradient);

}  // namespace
}  // namespace mxdgl::cuda
