#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace cub {

template <class T>
struct DoubleBuffer {
  DoubleBuffer(T* current, T* alternate) : buffers{current, alternate} {}

  T* Current() { return buffers[selector]; }

  T* buffers[2];
  int selector = 0;
};

struct DeviceRadixSort {
  // Like CUB's, it looks only at the given bits, and leaves junk in the buffers that it was given.
  template <class Key, class Value>
  static cudaError_t SortPairs(void* memory, size_t& bytes, DoubleBuffer<Key>& keys,
                               DoubleBuffer<Value>& values, int count, int begin_bit, int end_bit,
                               cudaStream_t stream) {
    constexpr int kBits = 8 * sizeof(Key);
    if (begin_bit != 0 || end_bit <= 0 || end_bit > kBits) return cudaErrorInvalidValue;
    bytes = 1;
    if (!memory) return cudaSuccess;
    stand_in::CountSort();
    return stand_in::OnDevice(stream, [&] {
      const auto digits = [&](int i) -> Key { return keys.Current()[i] << (kBits - end_bit); };
      std::vector<int> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::stable_sort(order.begin(), order.end(),
                       [&](int a, int b) { return digits(a) < digits(b); });
      const auto permute = [&](auto& buffer) {
        auto* from = buffer.Current();
        buffer.selector ^= 1;
        for (int i = 0; i < count; ++i) buffer.Current()[i] = from[order[i]];
        std::fill_n(from, count, -2);
      };
      permute(keys);
      permute(values);
    });
  }
};

}  // namespace cub
