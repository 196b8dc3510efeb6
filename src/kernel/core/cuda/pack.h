// Neighbouring features, which a lane reads with one load of up to 16 bytes.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "kernel/core/cuda/launch.h"
#include "kernel/core/dtype.h"

namespace mxdgl::cuda {

constexpr int kLoadBytes = 16;

template <class T, int kSize>
struct alignas(sizeof(T) * kSize < kLoadBytes ? sizeof(T) * kSize : kLoadBytes) Pack {
  __device__ T& operator[](int i) { return elements[i]; }
  __device__ const T& operator[](int i) const { return elements[i]; }

  T elements[kSize];
};

// Features stored as T, kSize to a lane.
template <class T, int kLength>
struct Packing {
  static constexpr int kSize = kLength;
  using Stored = T;
  using Acc = Accumulator<T>;
  using Values = Pack<Acc, kSize>;

  __device__ static Values Load(const T* from) {
    const Pack<T, kSize> stored = *reinterpret_cast<const Pack<T, kSize>*>(from);
    Values values;
    for (int i = 0; i < kSize; ++i) values[i] = Widen(stored[i]);
    return values;
  }

  __device__ static Values Splat(Acc value) {
    Values values;
    for (int i = 0; i < kSize; ++i) values[i] = value;
    return values;
  }

  __device__ static void Store(const Values& values, T* to) {
    Pack<T, kSize> stored;
    for (int i = 0; i < kSize; ++i) stored[i] = Narrow<T>(values[i]);
    *reinterpret_cast<Pack<T, kSize>*>(to) = stored;
  }
};

inline bool AreAligned(std::initializer_list<const void*> arrays) {
  uintptr_t bits = 0;
  for (const void* array : arrays) bits |= reinterpret_cast<uintptr_t>(array);
  return bits % kLoadBytes == 0;
}

// Calls `body` with the widest Packing that suits runs of `run_length` elements in `arrays`.
// float64 is never packed, since a warp's scalar loads of it are wide enough.
template <class Body>
void DispatchPacking(DType dtype, int64_t run_length, std::initializer_list<const void*> arrays,
                     Body body) {
  DispatchFloat(dtype, [&](auto type) {
    using T = decltype(type);
    constexpr int kWidest = std::is_same_v<T, double> ? 1 : kLoadBytes / sizeof(T);
    if (run_length % kWidest == 0 && AreAligned(arrays)) return body(Packing<T, kWidest>{});
    body(Packing<T, 1>{});
  });
}

}  // namespace mxdgl::cuda
