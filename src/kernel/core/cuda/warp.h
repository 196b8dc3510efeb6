// Warp-level primitives. All 32 lanes must make each call.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernel/core/cuda/numbers.h"

namespace mxdgl::cuda {

constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int LaneIndex() { return threadIdx.x % kWarpLanes; }

// The `value` of another lane.
template <class T>
__device__ T WarpShuffle(T value, int lane) {
  static_assert(sizeof(T) % sizeof(unsigned) == 0);
  unsigned words[sizeof(T) / sizeof(unsigned)];
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned& word : words) word = __shfl_sync(kAllLanes, word, lane);
  memcpy(&value, words, sizeof(T));
  return value;
}

// The sum over each run of `lanes` neighbours, a power of two.
template <class T>
__device__ T WarpSum(T value, int lanes = kWarpLanes) {
  for (int lane = 1; lane < lanes; lane *= 2) value += WarpShuffle(value, LaneIndex() ^ lane);
  return value;
}

template <class T>
__device__ T WarpMax(T value) {
  for (int lane = 1; lane < kWarpLanes; lane *= 2)
    value = Max(value, WarpShuffle(value, LaneIndex() ^ lane));
  return value;
}

// A warp, cut into subwarps of neighbouring lanes. A subwarp works on one edge at a time.
class Subwarps {
 public:
  // The smallest subwarps that have `lanes` lanes each, or else the whole warp.
  explicit Subwarps(int64_t lanes) {
    while (size() < lanes && size() < kWarpLanes) ++shift_;
  }

  MXDGL_HOST_DEVICE int size() const { return 1 << shift_; }
  MXDGL_HOST_DEVICE int count() const { return kWarpLanes >> shift_; }

  // This lane's subwarp, and its index within that subwarp.
  __device__ int index() const { return LaneIndex() >> shift_; }
  __device__ int lane() const { return LaneIndex() & (size() - 1); }

 private:
  int shift_ = 0;
};

}  // namespace mxdgl::cuda
