// The functions of CUDA's driver that the test host and the mock runtime call.
#include <cuda_runtime.h>

namespace {

char stream_object;
const auto kStream = reinterpret_cast<cudaStream_t>(&stream_object);

}  // namespace

extern "C" {

int cuInit(unsigned) { return cudaSuccess; }
int cuDevicePrimaryCtxRetain(void**, int device) { return cudaSetDevice(device); }
int cuCtxSetCurrent(void*) { return cudaSuccess; }
int cuCtxSynchronize() { return cudaSuccess; }

int cuStreamCreate(cudaStream_t* stream, unsigned) {
  *stream = kStream;
  return cudaSuccess;
}

int cuMemFree_v2(void* data) { return cudaFree(data); }

int cuMemGetInfo_v2(size_t* free, size_t* total) { return cudaMemGetInfo(free, total); }

int cuMemsetD8_v2(void* data, unsigned char value, size_t bytes) {
  return cudaMemsetAsync(data, value, bytes, kStream);
}

int cuMemcpyDtoD_v2(void* to, const void* from, size_t bytes) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, kStream);
}

int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, kStream);
}

int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) {
  return cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, kStream);
}

}  // extern "C"
