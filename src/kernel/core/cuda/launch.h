// Launches lambdas and functors as kernels. They must capture by value, and never a host's `this`.
#pragma once

#include <climits>
#include <cstdint>

#include "kernel/core/cuda/stream.h"
#include "kernel/core/portable.h"

namespace mxdgl::cuda {

constexpr int kWarpLanes = 32;
// Blocks are small: rows differ in length, and a block stays resident until its slowest warp ends.
constexpr int kBlockThreads = 128;

template <int kThreadsEach, class Body>
__global__ void __launch_bounds__(kBlockThreads) RunEach(int64_t count, Body body) {
  const int64_t i =
      int64_t{blockIdx.x} * (kBlockThreads / kThreadsEach) + threadIdx.x / kThreadsEach;
  if (i < count) body(i);
}

template <int kThreadsEach, class Body>
void Launch(int64_t count, Body body) {
  if (count == 0) return;
  const int64_t blocks = DivideUp(count, kBlockThreads / kThreadsEach);
  if (blocks > INT_MAX) Fail("the work must fit one grid of the GPU, got ", blocks, " blocks");
  void* arguments[] = {&count, &body};
  using Signature = void(int64_t, Body);  // CUDA 11 cannot deduce it.
  Check(
      cudaLaunchKernel<Signature>(RunEach<kThreadsEach, Body>, dim3(static_cast<unsigned>(blocks)),
                                  dim3(kBlockThreads), arguments, 0, Stream::Current().handle()),
      "launch a kernel");
}

// Each calls body(i) for i in [0, count), with one thread, one warp or one block for each i.
template <class Body>
void ForEach(int64_t count, Body body) {
  Launch<1>(count, body);
}

template <class Body>
void ForEachWarp(int64_t count, Body body) {
  Launch<kWarpLanes>(count, body);
}

template <class Body>
void ForEachBlock(int64_t count, Body body) {
  Launch<kBlockThreads>(count, body);
}

}  // namespace mxdgl::cuda
