// What the lanes of a warp do together. All 32 must make each call.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernel/core/cuda/launch.h"

namespace mxdgl::cuda {

constexpr unsigned kAllLanes = 0xffffffff;

__device__ inline int LaneIndex() { return threadIdx.x % kWarpLanes; }

// The `value` of another lane.
template <class T>
__device__ T FromLane(T value, int lane) {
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
__device__ T SumOfLanes(T value, int lanes = kWarpLanes) {
  for (int lane = 1; lane < lanes; lane *= 2) value += FromLane(value, LaneIndex() ^ lane);
  return value;
}

// A warp, cut into teams of neighbouring lanes. A team works on one edge at a time.
class Teams {
 public:
  // The smallest teams that have `lanes` lanes each, or else the whole warp.
  explicit Teams(int64_t lanes) {
    while (size() < lanes && size() < kWarpLanes) ++shift_;
  }

  MXDGL_HOST_DEVICE int size() const { return 1 << shift_; }
  MXDGL_HOST_DEVICE int count() const { return kWarpLanes >> shift_; }

  // This lane's team, and its place in that.
  __device__ int index() const { return LaneIndex() >> shift_; }
  __device__ int member() const { return LaneIndex() & (size() - 1); }

 private:
  int shift_ = 0;
};

}  // namespace mxdgl::cuda
