#pragma once

#include <cstdint>

// Marks a function that CUDA kernels share with the CPU's, so that both give one answer.
#ifdef __CUDACC__
#define MXDGL_HOST_DEVICE __host__ __device__
#else
#define MXDGL_HOST_DEVICE
#endif

namespace mxdgl {

MXDGL_HOST_DEVICE constexpr int64_t DivideUp(int64_t count, int64_t step) {
  return (count + step - 1) / step;
}

constexpr int64_t RoundUp(int64_t count, int64_t step) { return DivideUp(count, step) * step; }

}  // namespace mxdgl
