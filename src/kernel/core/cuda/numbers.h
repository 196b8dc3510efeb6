// Small helpers for device code.
#pragma once

#include <cstdint>

#include "kernel/core/cuda/launch.h"
#include "kernel/core/dtype.h"

namespace mxdgl::cuda {

template <class T>
MXDGL_HOST_DEVICE T Min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
MXDGL_HOST_DEVICE T Max(T a, T b) {
  return a < b ? b : a;
}

// How many of the ascending values[0, count) are below `bound`.
template <class T, class Bound>
__device__ int64_t LowerBound(const T* values, int64_t count, Bound bound) {
  int64_t low = 0;
  for (int64_t high = count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (values[middle] < bound) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// Replaces values by their running totals, and returns the last. One thread adds them, since
// another order would round differently from the CPU.
__device__ inline double InclusiveScan(double* values, int64_t count) {
  double total = 0;
  for (int64_t i = 0; i < count; ++i) values[i] = total += values[i];
  return total;
}

// The group that `entry` lies in. The result is in range even if the offsets are malformed.
__device__ inline int64_t GroupOf(const int64_t* offsets, int64_t num_groups, int64_t entry) {
  return LowerBound(offsets + 1, num_groups - 1, entry + 1);
}

// An array whose type is chosen at run time, for reads that are not worth a template argument.
struct UntypedArray {
  template <class To>
  __device__ To At(int64_t i) const {
    if (dtype == DType::kInt64) return Read<To, int64_t>(i);
    if (dtype == DType::kFloat32) return Read<To, float>(i);
    if (dtype == DType::kInt32) return Read<To, int32_t>(i);
    if (dtype == DType::kFloat64) return Read<To, double>(i);
    if (dtype == DType::kFloat16) return Read<To, Half>(i);
    return dtype == DType::kInt8 ? Read<To, int8_t>(i) : Read<To, uint8_t>(i);
  }

  template <class To, class From>
  __device__ To Read(int64_t i) const {
    return static_cast<To>(Widen(static_cast<const From*>(data)[i]));
  }

  const void* data = nullptr;
  DType dtype = DType::kInt64;
};

}  // namespace mxdgl::cuda
