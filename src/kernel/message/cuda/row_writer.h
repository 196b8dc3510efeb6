#pragma once

#include <cstdint>

#include "kernel/core/cuda/pack.h"
#include "kernel/message/cuda/message_layout.h"

namespace mxdgl::cuda {

// Takes sums to the output: applies the denominator, and rounds to the output's type.
template <class P>
struct RowWriter {
  using T = typename P::Stored;
  using Acc = typename P::Acc;

  RowWriter(const Array& out, const MessageLayout& layout, const Array* denominator)
      : out(out.As<T>()),
        width(out.width()),
        sums_packs(layout.sums_packs),
        denominator(denominator ? denominator->As<T>() : nullptr) {}

  __device__ void Write(typename P::Values sum, int64_t row, int64_t unit) const {
    if (sums_packs) return WriteNumber(Total(sum), row, unit);
    const int64_t at = row * width + unit * P::kSize;
    for (int i = 0; i < P::kSize; ++i) sum[i] = Finished(sum[i], at + i);
    P::Store(sum, out + at);
  }

  __device__ void WriteNumber(Acc sum, int64_t row, int64_t column) const {
    out[row * width + column] = Narrow<T>(Finished(sum, row * width + column));
  }

  __device__ static Acc Total(const typename P::Values& values) {
    Acc total = 0;
    for (int i = 0; i < P::kSize; ++i) total += values[i];
    return total;
  }

  // Zeros are not divided: an unselected edge has no gradient, even if its denominator is 0.
  __device__ Acc Finished(Acc sum, int64_t at) const {
    return denominator && sum != 0 ? sum / Widen(denominator[at]) / Widen(denominator[at]) : sum;
  }

  T* out;
  int64_t width;
  bool sums_packs;
  const T* denominator;
};

}  // namespace mxdgl::cuda
