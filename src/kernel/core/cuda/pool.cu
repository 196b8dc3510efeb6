#include <cstdint>
#include <map>
#include <mutex>

#include "kernel/core/cuda/pool.h"
#include "kernel/core/cuda/stream.h"

namespace mxdgl::cuda {
namespace {

// A pool of our own leaves the settings of the device's default pool to the user.
cudaMemPool_t CreatePool(int gpu) {
  cudaMemPoolProps properties = {};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, gpu};
  size_t free = 0, total = 0;
  Check(cudaMemGetInfo(&free, &total), "measure the GPU's memory");
  cudaMemPool_t pool = nullptr;
  Check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  // By default a pool frees all it can at each wait. What it keeps, MXNet cannot use.
  uint64_t kept_bytes = total / 8;
  Check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes),
        "set up a memory pool");
  return pool;
}

std::mutex mutex;

}  // namespace

cudaMemPool_t ScratchPool(int gpu) {
  // Never destroyed: MXNet's workers may still run while the process exits.
  static auto& pools = *new std::map<int, cudaMemPool_t>;
  const std::lock_guard<std::mutex> lock(mutex);
  cudaMemPool_t& pool = pools[gpu];
  if (!pool) pool = CreatePool(gpu);
  return pool;
}

}  // namespace mxdgl::cuda
