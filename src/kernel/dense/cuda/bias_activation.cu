#include <cmath>

#include "kernel/core/cuda/launch.h"
#include "kernel/dense/bias_activation.h"
#include "kernel/dense/dropout_seed.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Activate(const T* data, const Epilogue& epilogue, int64_t size, T* out) {
  const T* bias = epilogue.bias ? epilogue.bias->As<T>() : nullptr;
  const T* residual = epilogue.residual ? epilogue.residual->As<T>() : nullptr;
  const int64_t period = bias ? epilogue.bias->size() : 1;
  const Activation activation = epilogue.activation;
  const Dropout dropout = epilogue.dropout;
  ForEach(size, [=] __device__(int64_t i) {
    auto x = Widen(data[i]);
    if (bias) x += Widen(bias[i % period]);
    if (residual) x += Widen(residual[i]);
    if (x < 0 && activation != Activation::kNone)
      x = activation == Activation::kRelu ? 0 : std::expm1(x);
    out[i] = Narrow<T>(x * dropout.Resolved().ElementFactor<Accumulator<T>>(i));
  });
}

template <class T>
void Differentiate(const T* out, Activation activation, Dropout dropout, const T* out_grad,
                   int64_t size, T* data_grad) {
  ForEach(size, [=] __device__(int64_t i) {
    using Acc = Accumulator<T>;
    const Acc y = activation == Activation::kNone ? 0 : Widen(out[i]);
    Acc gradient = Widen(out_grad[i]) * dropout.Resolved().ElementFactor<Acc>(i);
    if (activation == Activation::kRelu && y <= 0) gradient = 0;
    if (activation == Activation::kElu && y < 0)
      gradient *= y / dropout.Resolved().Scale<Acc>() + 1;
    data_grad[i] = Narrow<T>(gradient);
  });
}

void BiasActivation(const Array& data, const Epilogue& epilogue, const Array& out) {
  DispatchFloat(data.dtype, [&](auto type) {
    using T = decltype(type);
    Activate<T>(data.As<T>(), epilogue, data.size(), out.As<T>());
  });
}

void ActivationGradient(const Array& out, const Epilogue& epilogue, const Array& out_grad,
                        const Array& data_grad) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Differentiate<T>(out.As<T>(), epilogue.activation, epilogue.dropout, out_grad.As<T>(),
                     out.size(), data_grad.As<T>());
  });
}

Dropout DrawDropout(DropoutSeed seed, double rate) {
  Dropout* drawn = Scratch<Dropout>(1);
  ForEach(1, [=] __device__(int64_t) { *drawn = seed.Draw(rate); });
  return Dropout::OnDevice(rate, drawn);
}

const OnCuda kDrawDropout(mxdgl::DrawDropout, DrawDropout);
const OnCuda kBiasActivation(mxdgl::BiasActivation, BiasActivation);
const OnCuda kActivationGradient(mxdgl::ActivationGradient, ActivationGradient);

}  // namespace
}  // namespace mxdgl::cuda
