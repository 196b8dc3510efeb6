#include "kernel/core/cuda/kept.h"
#include "kernel/core/cuda/stream.h"

namespace mxdgl::cuda {

std::shared_ptr<void> CopyToKeep(const void* data, int64_t bytes) {
  Stream& stream = Stream::Current();
  stream.RaiseFaults();
  void* copy = nullptr;
  if (cudaMalloc(&copy, bytes + 1) != cudaSuccess) {
    cudaGetLastError();  // Clears the error, or the next call would report it.
    return nullptr;
  }
  // Any thread may be the one that lets go of it.
  const std::shared_ptr<void> kept(copy, [gpu = stream.gpu()](void* memory) {
    int current = gpu;
    cudaGetDevice(&current);
    cudaSetDevice(gpu);
    cudaDeviceSynchronize();  // Kernels that read it may still be queued.
    cudaFree(memory);
    cudaSetDevice(current);
  });
  stream.Copy(copy, data, bytes);
  Check(cudaStreamSynchronize(stream.handle()), "copy memory");
  return kept;
}

}  // namespace mxdgl::cuda
