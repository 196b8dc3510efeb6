// Scratch memory comes from a stream-ordered pool of CUDA's, so neither taking it nor giving it
// back waits for the device. MXNet's workspace would be one block of under 2 GiB for each thread.
#pragma once

#include <cuda_runtime.h>

namespace mxdgl::cuda {

// `gpu` must be the current device.
cudaMemPool_t ScratchPool(int gpu);

}  // namespace mxdgl::cuda
