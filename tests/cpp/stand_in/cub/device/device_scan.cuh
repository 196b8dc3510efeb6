#pragma once

#include <cuda_runtime.h>

namespace cub {

struct DeviceScan {
  template <class T>
  static cudaError_t ExclusiveSum(void* memory, size_t& bytes, const T* in, T* out, int count,
                                  cudaStream_t stream) {
    bytes = 1;
    if (!memory) return cudaSuccess;
    return stand_in::OnDevice(stream, [&] {
      T sum = 0;
      for (int i = 0; i < count; ++i) {
        const T value = in[i];
        out[i] = sum;
        sum += value;
      }
    });
  }
};

}  // namespace cub
