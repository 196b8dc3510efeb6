// A thread sums one column of one piece of the rows, and another then adds that column's pieces.
#include "kernel/core/cuda/numbers.h"
#include "kernel/dense/batch_norm.h"

namespace mxdgl::cuda {
namespace {

// The terms of a column's sum: the products of up to two factors, each with its column's offset.
template <class T>
struct Centered {
  __device__ Accumulator<T> At(int64_t i, int64_t column) const {
    return values ? Widen(values[i]) - (offsets ? offsets[column] : 0) : 1;
  }

  const T* values = nullptr;
  const Accumulator<T>* offsets = nullptr;
};

enum class Need { kAlways, kInTraining };

// Each column's sum of a * b. With Need::kInTraining, the sums are 0 in inference, and no data is
// read.
template <class T>
const double* SumColumns(const Normalization& in, Need need, Centered<T> a, Centered<T> b = {}) {
  constexpr int64_t kMinRows = 64, kMaxPieces = 1024;
  const DropoutSeed mode = in.mode;
  const int64_t rows = in.data.rows(), width = in.data.width();
  const int64_t step = Max(kMinRows, DivideUp(rows, kMaxPieces)), pieces = DivideUp(rows, step);
  double* sums = Scratch<double>(pieces * width);
  ForEach(pieces * width, [=] __device__(int64_t task) {
    const int64_t first = task / width * step, k = task % width;
    const int64_t end = need == Need::kAlways || mode.is_training() ? Min(first + step, rows) : 0;
    Accumulator<T> sum = 0;
    for (int64_t row = first; row < end; ++row)
      sum += a.At(row * width + k, k) * b.At(row * width + k, k);
    sums[task] = sum;
  });
  ForEach(width, [=] __device__(int64_t k) {
    for (int64_t piece = 1; piece < pieces; ++piece) sums[k] += sums[piece * width + k];
  });
  return sums;
}

template <class T>
void Forward(const Normalization& in, const Array& out, const Array& saved) {
  using Acc = Accumulator<T>;
  const ColumnStatistics<Acc> statistics(in, saved);
  const T *x = in.data.As<T>(), *gamma = in.gamma.As<T>(), *beta = in.beta.As<T>();
  const int64_t rows = out.rows(), width = out.width();
  const DropoutSeed mode = in.mode;
  const double* sums = SumColumns<T>(in, Need::kInTraining, {x});
  ForEach(width,
          [=] __device__(int64_t k) { statistics.mean[k] = static_cast<Acc>(sums[k] / rows); });
  const Centered<T> deviation = {x, statistics.mean};
  const double* squares = SumColumns(in, Need::kInTraining, deviation, deviation);
  ForEach(width, [=] __device__(int64_t k) {
    if (!mode.is_training()) return statistics.UseRunningStatistics(k);
    statistics.UseBatchStatistics(k, statistics.mean[k], squares[k] / rows);
  });
  T* y = out.As<T>();
  ForEach(out.size(), [=] __device__(int64_t i) {
    const int64_t k = i % width;
    const Acc normalized = (Widen(x[i]) - statistics.mean[k]) * statistics.inv_std[k];
    y[i] = Narrow<T>(normalized * Widen(gamma[k]) + Widen(beta[k]));
  });
  BiasActivation(out, in.epilogue, out);
}

template <class T>
void Backward(const Normalization& in, const Array& saved, const T* g,
              const NormalizationGradients& gradients) {
  using Acc = Accumulator<T>;
  const int64_t width = in.data.width();
  const T *x = in.data.As<T>(), *gamma = in.gamma.As<T>();
  const Acc *mean = saved.As<Acc>(), *inv_std = mean + width;
  const double* sums = SumColumns<T>(in, Need::kAlways, {g});
  const double* products = SumColumns<T>(in, Need::kAlways, {g}, {x, mean});
  const auto values_of = [](const Array* array) { return array ? array->As<T>() : nullptr; };
  T *gamma_grad = values_of(gradients.gamma), *beta_grad = values_of(gradients.beta);
  ForEach(width, [=] __device__(int64_t k) {
    if (gamma_grad) gamma_grad[k] = Narrow<T>(products[k] * inv_std[k]);
    if (beta_grad) beta_grad[k] = Narrow<T>(sums[k]);
  });
  T* data_grad = values_of(gradients.data);
  const DropoutSeed mode = in.mode;
  const Acc inv_count = Acc{1} / in.data.rows();
  ForEach(data_grad ? in.data.size() : 0, [=] __device__(int64_t i) {
    const int64_t k = i % width;
    const Acc slope = static_cast<Acc>(products[k]) * inv_std[k] * inv_std[k];
    const Acc share = mode.is_training() ? inv_count : 0;
    const Acc shared = share * (static_cast<Acc>(sums[k]) + slope * (Widen(x[i]) - mean[k]));
    data_grad[i] = Narrow<T>(Widen(gamma[k]) * inv_std[k] * (Widen(g[i]) - shared));
  });
}

void BatchNorm(const Normalization& in, const Array& out, const Array& statistics) {
  DispatchFloat(out.dtype, [&](auto type) { Forward<decltype(type)>(in, out, statistics); });
}

void BatchNormGradient(const Normalization& in, const Array& out, const Array& statistics,
                       const Array& out_grad, const NormalizationGradients& gradients) {
  const Array upstream = Scratch(out.dtype, out.shape);
  ActivationGradient(out, in.epilogue, out_grad, upstream);
  DispatchFloat(out.dtype, [&](auto type) {
    Backward(in, statistics, upstream.As<const decltype(type)>(), gradients);
  });
}

const OnCuda kBatchNorm(mxdgl::BatchNorm, BatchNorm);
const OnCuda kBatchNormGradient(mxdgl::BatchNormGradient, BatchNormGradient);

}  // namespace
}  // namespace mxdgl::cuda
