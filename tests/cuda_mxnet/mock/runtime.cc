// CUDA's runtime as MXNet's CUDA wheel calls it, on the memory of the stand-in for a GPU.
//
// Allocations, fills and copies are real. MXNet's kernels are machine code for a GPU, so a launch
// only records its name, unless kernels.h has a plain version. `install` makes every other
// function return success.
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

#include "kernels.h"

namespace {

struct Dim3 {
  unsigned x, y, z;
};

// The start of CUDA 11's cudaDeviceProp.
struct DeviceProperties {
  char name[256], uuid[16], luid[8];
  unsigned luid_mask;
  size_t global_memory, shared_memory;
  int registers, warp_size;
  size_t pitch;
  int max_threads, max_block[3], max_grid[3], clock_rate;
  size_t constant_memory;
  int major, minor;
};

// The start of cudaFuncAttributes.
struct FunctionAttributes {
  size_t memory[3];
  int max_threads, registers, ptx_version, binary_version;
};

constexpr size_t kPropertiesBytes = 728;
constexpr int kToDevice = 1, kToHost = 2, kWithinDevice = 3;

std::mutex mutex;
// Never destroyed: MXNet's workers may still run while the process exits.
auto& kernel_names = *new std::map<const void*, const char*>;
auto& skipped = *new std::string;

int Launch(const char* name, void** arguments, void* stream) {
  const std::lock_guard<std::mutex> lock(mutex);
  if (!mock::RunKernel(name, arguments, stream)) skipped.append(name).push_back('\n');
  return 0;
}

}  // namespace

extern "C" {

int cuMemAlloc_v2(void** data, size_t bytes);
int cuMemFree_v2(void* data);
int cuMemGetInfo_v2(size_t* free, size_t* total);
int cuMemsetD8_v2(void* data, unsigned char value, size_t bytes);
int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes);
int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes);
int cuMemcpyDtoD_v2(void* to, const void* from, size_t bytes);
int cuStreamCreate(void** stream, unsigned flags);

// The mangled names of the kernels that did nothing since the last call, a line for each.
const char* mock_take_skipped() {
  static std::string taken;
  const std::lock_guard<std::mutex> lock(mutex);
  taken.swap(skipped);
  skipped.clear();
  return taken.c_str();
}

int mock_skip(const char* name) { return Launch(name, nullptr, nullptr); }

void __cudaRegisterFunction(void**, const void* stub, char*, const char* name) {
  kernel_names[stub] = name;
}

int cudaLaunchKernel(const void* stub, Dim3, Dim3, void** arguments, size_t, void* stream) {
  return Launch(kernel_names.at(stub), arguments, stream);
}

int cuLaunchKernel() { return mock_skip("fused"); }

int __cudaPopCallConfiguration(Dim3* grid, Dim3* block, size_t* shared_bytes, void** stream) {
  *grid = *block = {1, 1, 1};
  *shared_bytes = 0;
  return cuStreamCreate(stream, 0);
}

int cudaGetDeviceCount(int* count) { return *count = 1, 0; }
int cuDeviceGet(int* device, int index) { return *device = index, 0; }
int cudaGetDevice(int* device) { return *device = 0, 0; }
int cudaDriverGetVersion(int* version) { return *version = 11070, 0; }
size_t cudnnGetVersion() { return 8500; }
int cudaStreamCreate(void** stream) { return cuStreamCreate(stream, 0); }
const char* cudaGetErrorString(int error) { return error == 2 ? "out of memory" : "invalid value"; }

int cudaGetDeviceProperties(DeviceProperties* device, int) {
  std::memset(device, 0, kPropertiesBytes);
  *device = {"mock",
             {},
             {},
             0,
             0,
             48 << 10,
             64 << 10,
             32,
             0,
             1024,
             {1024, 1024, 64},
             {1 << 30, 65535, 65535},
             0,
             0,
             8,
             0};
  size_t free;
  return cuMemGetInfo_v2(&free, &device->global_memory);
}

int cudaDeviceGetAttribute(int* value, int attribute, int) {
  static const std::map<int, int> kValues = {
      {1, 1024}, {8, 48 << 10}, {10, 32}, {16, 80}, {75, 8},
  };  // Threads of a block, its shared memory, lanes, multiprocessors and compute capability.
  const auto found = kValues.find(attribute);
  return *value = found == kValues.end() ? 0 : found->second, 0;
}

// CUB, which MXNet's sorts use, plans its launches from these.
int cudaFuncGetAttributes(FunctionAttributes* kernel) {
  return *kernel = {{}, 1024, 32, 80, 80}, 0;
}
int cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks) { return *blocks = 1, 0; }

int cudaMalloc(void** data, size_t bytes) { return cuMemAlloc_v2(data, bytes); }
int cudaFree(void* data) { return cuMemFree_v2(data); }
int cudaMemGetInfo(size_t* free, size_t* total) { return cuMemGetInfo_v2(free, total); }
int cudaHostAlloc(void** data, size_t bytes, unsigned) { return posix_memalign(data, 256, bytes); }
int cudaFreeHost(void* data) { return std::free(data), 0; }

int cudaMallocPitch(void** data, size_t* pitch, size_t width, size_t height) {
  return *pitch = width, cuMemAlloc_v2(data, width * height);
}

int cudaMemsetAsync(void* data, int value, size_t bytes) {
  return bytes == 0 ? 0 : cuMemsetD8_v2(data, value, bytes);
}

int cudaMemcpy(void* to, const void* from, size_t bytes, int kind) {
  if (bytes == 0) return 0;
  if (kind == kToDevice) return cuMemcpyHtoD_v2(to, from, bytes);
  if (kind == kToHost) return cuMemcpyDtoH_v2(to, from, bytes);
  if (kind == kWithinDevice) return cuMemcpyDtoD_v2(to, from, bytes);
  return std::memcpy(to, from, bytes), 0;
}

int cudaMemcpyAsync(void* to, const void* from, size_t bytes, int kind) {
  return cudaMemcpy(to, from, bytes, kind);
}

int cudaMemcpy2DAsync(char* to, size_t to_pitch, const char* from, size_t from_pitch, size_t width,
                      size_t height, int kind) {
  if (to_pitch == width && from_pitch == width) return cudaMemcpy(to, from, width * height, kind);
  for (size_t row = 0; row < height; ++row) {
    const int status = cudaMemcpy(to + row * to_pitch, from + row * from_pitch, width, kind);
    if (status != 0) return status;
  }
  return 0;
}

// MXNet compiles fused kernels as it runs, and reads back their text.
int nvrtcGetProgramLogSize(void*, size_t* size) { return *size = 1, 0; }
int nvrtcGetPTXSize(void*, size_t* size) { return *size = 1, 0; }
int nvrtcGetLoweredName(void*, const char* name, const char** lowered) {
  return *lowered = name, 0;
}

}  // extern "C"
