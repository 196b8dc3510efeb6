// Forward, a block takes a tile of pairs through slices of their rows in shared memory. Backward, a
// thread owns one place in each half of a row, and goes through that row's pairs in order.
// cuBLAS computes the gradients of dot products, but not the scores, which it would round
// differently for each shape of batch.
#include <cmath>

#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/warp.h"
#include "kernel/dense/cuda/gemm.h"
#include "kernel/scoring/pairwise.h"

namespace mxdgl::cuda {
namespace {

constexpr int kTile = kWarpLanes, kSlice = 16;
constexpr int kWarps = kBlockThreads / kWarpLanes, kThreadRows = kTile / kWarps;

// An element from each half of a row.
template <class Acc>
struct Complex {
  Acc real;
  Acc imaginary;
};

template <class T>
struct Chunks {
  using Acc = Accumulator<T>;

  explicit Chunks(const Array& array)
      : data(array.As<T>()),
        rows(array.shape[1]),
        width(array.shape[2]),
        half(DivideUp(width, 2)) {}

  // Reads as zero out of range.
  __device__ Complex<Acc> At(int64_t chunk, int64_t row, int64_t k) const {
    if (row >= rows || k >= half) return {0, 0};
    const T* from = data + (chunk * rows + row) * width + k;
    return {Widen(from[0]), k + half < width ? Widen(from[half]) : 0};
  }

  const T* data;
  int64_t rows;
  int64_t width;
  int64_t half;
};

template <class Acc>
__device__ Acc Term(Metric metric, Complex<Acc> a, Complex<Acc> b) {
  if (metric == Metric::kDot) return a.real * b.real + a.imaginary * b.imaginary;
  const Acc x = a.real - b.real, y = a.imaginary - b.imaginary;
  if (metric == Metric::kL1) return std::abs(x) + std::abs(y);
  return metric == Metric::kL2 ? x * x + y * y : std::sqrt(x * x + y * y);
}

// The derivative of a pair's distance with respect to `own`.
template <class Acc>
__device__ Complex<Acc> Slope(Metric metric, Complex<Acc> own, Complex<Acc> other, Acc result) {
  const Acc x = own.real - other.real, y = own.imaginary - other.imaginary;
  if (metric == Metric::kL1)
    return {static_cast<Acc>((x > 0) - (x < 0)), static_cast<Acc>((y > 0) - (y < 0))};
  const Acc length = metric == Metric::kL2 ? result : std::sqrt(x * x + y * y);
  return length == 0 ? Complex<Acc>{0, 0} : Complex<Acc>{x / length, y / length};
}

template <class T>
__device__ void MeasureTile(const Chunks<T>& a, const Chunks<T>& b, Metric metric, int64_t chunk,
                            int64_t top, int64_t left, T* out) {
  using Acc = Accumulator<T>;
  __shared__ Complex<Acc> a_slice[kTile][kSlice + 1], b_slice[kTile][kSlice + 1];
  const int first_row = threadIdx.x / kWarpLanes * kThreadRows;
  Acc sums[kThreadRows] = {};
  for (int64_t done = 0; done < a.half; done += kSlice) {
    for (int n = threadIdx.x; n < kTile * kSlice; n += kBlockThreads) {
      a_slice[n / kSlice][n % kSlice] = a.At(chunk, top + n / kSlice, done + n % kSlice);
      b_slice[n / kSlice][n % kSlice] = b.At(chunk, left + n / kSlice, done + n % kSlice);
    }
    __syncthreads();
    for (int k = 0; k < kSlice; ++k) {
#pragma unroll
      for (int i = 0; i < kThreadRows; ++i)
        sums[i] += Term(metric, a_slice[first_row + i][k], b_slice[LaneIndex()][k]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
    const int64_t row = top + first_row + i, column = left + LaneIndex();
    if (row >= a.rows || column >= b.rows) continue;
    out[(chunk * a.rows + row) * b.rows + column] =
        Narrow<T>(metric == Metric::kL2 ? std::sqrt(sums[i]) : sums[i]);
  }
}

template <class T>
void Forward(const Chunks<T>& a, const Chunks<T>& b, Metric metric, int64_t num_chunks, T* out) {
  const int64_t down = DivideUp(a.rows, kTile), across = DivideUp(b.rows, kTile);
  ForEachBlock(num_chunks * across * down, [=] __device__(int64_t block) {
    MeasureTile(a, b, metric, block / down / across, block % down * kTile,
                block / down % across * kTile, out);
  });
}

template <class T>
void Backward(const Chunks<T>& own, const Chunks<T>& other, bool owns_a, Metric metric,
              const Array& out, const T* out_grad, T* gradient) {
  using Acc = Accumulator<T>;
  const T* results = out.As<T>();
  ForEach(out.rows() * own.rows * own.half, [=] __device__(int64_t i) {
    const int64_t k = i % own.half, row = i / own.half % own.rows, chunk = i / own.half / own.rows;
    const Complex<Acc> value = own.At(chunk, row, k);
    Complex<Acc> sum = {0, 0};
    for (int64_t j = 0; j < other.rows; ++j) {
      const int64_t pair =
          chunk * own.rows * other.rows + (owns_a ? row * other.rows + j : j * own.rows + row);
      const Complex<Acc> slope = Slope(metric, value, other.At(chunk, j, k), Widen(results[pair]));
      const Acc weight = Widen(out_grad[pair]);
      sum = {sum.real + weight * slope.real, sum.imaginary + weight * slope.imaginary};
    }
    T* to = gradient + i / own.half * own.width + k;
    to[0] = Narrow<T>(sum.real);
    if (k + own.half < own.width) to[own.half] = Narrow<T>(sum.imaginary);
  });
}

void Pairwise(const Array& a, const Array& b, Metric metric, const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Forward(Chunks<T>(a), Chunks<T>(b), metric, out.rows(), out.As<T>());
  });
}

void PairwiseGradient(const Array& a, const Array& b, Metric metric, const Array& out,
                      const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  if (metric == Metric::kDot) {
    if (a_grad) Gemm({out_grad, false}, {b, false}, a_grad->Reshaped(a.shape));
    if (b_grad) Gemm({out_grad, true}, {a, false}, b_grad->Reshaped(b.shape));
    return;
  }
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    const Chunks<T> lhs(a), rhs(b);
    if (a_grad) Backward<T>(lhs, rhs, true, metric, out, out_grad.As<T>(), a_grad->As<T>());
    if (b_grad) Backward<T>(rhs, lhs, false, metric, out, out_grad.As<T>(), b_grad->As<T>());
  });
}

const OnCuda kPairwise(mxdgl::Pairwise, Pairwise);
const OnCuda kPairwiseGradient(mxdgl::PairwiseGradient, PairwiseGradient);

}  // namespace
}  // namespace mxdgl::cuda
