#pragma once

// Marks a function that CUDA kernels share with the CPU's, so that both give one answer.
#ifdef __CUDACC__
#define MXDGL_HOST_DEVICE __host__ __device__
#else
#define MXDGL_HOST_DEVICE
#endif
