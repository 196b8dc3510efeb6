// A stand-in for the little of CUDA that the kernels use, so that their own source runs on a CPU.
//
// It is stricter than a GPU: it stops the process if lanes diverge around a warp-level operation,
// if the host touches device memory, or if a kernel goes out of bounds. It runs one thread at a
// time, so it cannot show a race between threads that do not wait for each other, nor anything of
// speed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <type_traits>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

struct dim3 {
  explicit dim3(unsigned x = 1) : x(x) {}
  unsigned x;
};

extern dim3 blockIdx, threadIdx;

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorMemoryAllocation };
enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
using cudaStream_t = struct CUstream_st*;

enum cudaMemAllocationType { cudaMemAllocationTypePinned = 1 };
enum cudaMemLocationType { cudaMemLocationTypeDevice = 1 };
enum cudaMemPoolAttr { cudaMemPoolAttrReleaseThreshold };
using cudaMemPool_t = struct CUmemPoolHandle_st*;

struct cudaMemPoolProps {
  cudaMemAllocationType allocType;
  struct {
    cudaMemLocationType type;
    int id;
  } location;
};

namespace stand_in {

[[noreturn]] void Stop(const char* reason);

// Runs `work` with device memory open to it. It must be on the stream that the host created.
cudaError_t OnDevice(cudaStream_t stream, const std::function<void()>& work);

void CountSort();

void RunGrid(unsigned blocks, unsigned threads, const std::function<void()>& thread);

// Waits for all lanes of the warp, and returns what each passed.
const unsigned* Exchange(unsigned mask, unsigned value);

}  // namespace stand_in

cudaError_t cudaGetDevice(int* device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaMalloc(void** data, size_t bytes);
cudaError_t cudaMemGetInfo(size_t* free, size_t* total);
cudaError_t cudaFree(void* data);
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties);
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr attribute, void* value);
cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream);
cudaError_t cudaFreeAsync(void* data, cudaStream_t stream);
cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }

inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "out of memory" : "invalid argument";
}

template <class First, class Second>
cudaError_t LaunchOnStandIn(void (*kernel)(First, Second), dim3 grid, dim3 block, void** arguments,
                            cudaStream_t stream) {
  static_assert(std::is_trivially_copyable_v<Second> && sizeof(First) + sizeof(Second) <= 4096,
                "CUDA copies a kernel's arguments byte by byte, and at most 4 KiB of them");
  if (grid.x == 0) return cudaErrorInvalidValue;
  return stand_in::OnDevice(stream, [&] {
    stand_in::RunGrid(grid.x, block.x, [&] {
      kernel(*static_cast<First*>(arguments[0]), *static_cast<Second*>(arguments[1]));
    });
  });
}

template <class Signature>
cudaError_t cudaLaunchKernel(Signature* kernel, dim3 grid, dim3 block, void** arguments,
                             size_t /*shared_bytes*/, cudaStream_t stream) {
  return LaunchOnStandIn(kernel, grid, block, arguments, stream);
}

void __syncthreads();

inline unsigned __shfl_sync(unsigned mask, unsigned value, int lane) {
  if (lane < 0 || lane >= 32) stand_in::Stop("a shuffle from outside the warp");
  return stand_in::Exchange(mask, value)[lane];
}

inline unsigned __ballot_sync(unsigned mask, bool vote) {
  const unsigned* votes = stand_in::Exchange(mask, vote);
  unsigned bits = 0;
  for (int lane = 0; lane < 32; ++lane) bits |= votes[lane] << lane;
  return bits;
}

inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }

template <class T>
T atomicAdd(T* word, T value) {
  return (*word += value) - value;
}

template <class T>
T atomicMin(T* word, T value) {
  const T old = *word;
  if (value < old) *word = value;
  return old;
}

template <class T>
T atomicCAS(T* word, T expected, T value) {
  const T old = *word;
  if (old == expected) *word = value;
  return old;
}
