// Device memory starts as junk, ends at a page that cannot be touched, and is closed to the host.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>

namespace stand_in {
namespace {

constexpr size_t kAlignment = 16, kJunkBytes = 8 << 20, kCapacity = size_t{12} << 30;
constexpr char kJunk = -2;  // Huge as a float, and out of range as an id.

struct Block {
  char* pages;
  size_t page_bytes;
  size_t bytes;
};

// What a test can ask about, since the counts were last reset.
struct Counts {
  size_t peak_bytes, waits, sorts, bytes_to_host, bytes_to_device;
};

// MXNet calls from several threads, even while the process exits.
using Lock = std::lock_guard<std::recursive_mutex>;
std::recursive_mutex mutex;
auto& blocks = *new std::map<char*, Block, std::less<>>;
size_t used_bytes = 0;
bool refuses_outside_pool = false;
Counts counts;

void Protect(int access) {
  for (const auto& [start, block] : blocks) mprotect(block.pages, block.page_bytes, access);
}

bool IsOnDevice(const void* data, size_t bytes) {
  const char* begin = static_cast<const char*>(data);
  auto found = blocks.upper_bound(begin);
  if (found == blocks.begin()) return false;
  --found;
  return begin + bytes <= found->first + found->second.bytes;
}

}  // namespace

cudaError_t OnDevice(cudaStream_t stream, const std::function<void()>& work) {
  if (!stream) Stop("work on the default stream");
  const Lock lock(mutex);
  Protect(PROT_READ | PROT_WRITE);
  work();
  Protect(PROT_NONE);
  return cudaSuccess;
}

void CountSort() {
  const Lock lock(mutex);
  ++counts.sorts;
}

}  // namespace stand_in

using namespace stand_in;

cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaStreamSynchronize(cudaStream_t) {
  const Lock lock(mutex);
  ++counts.waits;
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  const Lock lock(mutex);
  *total = kCapacity;
  *free = kCapacity - used_bytes;
  return cudaSuccess;
}

static cudaError_t Allocate(void** data, size_t bytes) {
  const Lock lock(mutex);
  if (bytes > kCapacity - used_bytes) return cudaErrorMemoryAllocation;
  const size_t page = getpagesize(), padded = (bytes + kAlignment - 1) / kAlignment * kAlignment;
  const size_t page_bytes = (padded + page - 1) / page * page;
  void* mapped =
      mmap(nullptr, page_bytes + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return cudaErrorMemoryAllocation;
  char* pages = static_cast<char*>(mapped) + page;
  mprotect(pages, page_bytes, PROT_READ | PROT_WRITE);
  // The middle of a huge block is left unmapped, so that a test can afford one.
  const size_t ends = std::min(page_bytes, kJunkBytes);
  std::memset(pages, kJunk, ends);
  std::memset(pages + page_bytes - ends, kJunk, ends);
  mprotect(pages, page_bytes, PROT_NONE);
  *data = pages + page_bytes - padded;
  blocks[static_cast<char*>(*data)] = {pages, page_bytes, bytes};
  counts.peak_bytes = std::max(counts.peak_bytes, used_bytes += bytes);
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  return refuses_outside_pool ? cudaErrorMemoryAllocation : Allocate(data, bytes);
}

// The test host and the mock runtime take their arrays from here.
extern "C" int cuMemAlloc_v2(void** data, size_t bytes) { return Allocate(data, bytes); }

cudaError_t cudaFree(void* data) {
  if (!data) return cudaSuccess;
  const Lock lock(mutex);
  const auto found = blocks.find(static_cast<char*>(data));
  if (found == blocks.end()) Stop("cudaFree of memory that is not allocated");
  const auto [pages, page_bytes, bytes] = found->second;
  mprotect(pages, page_bytes, PROT_READ);
  const auto is_junk = [](char byte) { return byte == kJunk; };
  if (!std::all_of(pages, found->first, is_junk) ||
      !std::all_of(found->first + bytes, pages + page_bytes, is_junk)) {
    Stop("a write outside an allocation");
  }
  munmap(pages - getpagesize(), page_bytes + 2 * getpagesize());
  blocks.erase(found);
  used_bytes -= bytes;
  return cudaSuccess;
}

// The pool reuses nothing, so the bounds and the lifetime of each temporary are checked.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* properties) {
  *pool = reinterpret_cast<cudaMemPool_t>(&blocks);
  return cudaSetDevice(properties->location.id);
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void*) {
  return pool ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaMallocFromPoolAsync(void** data, size_t bytes, cudaMemPool_t pool,
                                    cudaStream_t stream) {
  return pool && stream ? Allocate(data, bytes) : cudaErrorInvalidValue;
}

cudaError_t cudaFreeAsync(void* data, cudaStream_t stream) {
  return data && stream ? cudaFree(data) : cudaErrorInvalidValue;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  const Lock lock(mutex);
  if (!IsOnDevice(data, bytes)) return cudaErrorInvalidValue;
  return OnDevice(stream, [&] { std::memset(data, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const Lock lock(mutex);
  if (IsOnDevice(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      IsOnDevice(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  if (kind == cudaMemcpyDeviceToHost) counts.bytes_to_host += bytes;
  if (kind == cudaMemcpyHostToDevice) counts.bytes_to_device += bytes;
  return OnDevice(stream, [&] { std::memcpy(to, from, bytes); });
}

// As on a GPU that has no room for what the plugin would keep. The pool has a reserve of its own.
extern "C" void stand_in_refuse_outside_pool(bool refuses) { refuses_outside_pool = refuses; }

extern "C" size_t stand_in_count_allocations() { return blocks.size(); }

extern "C" void stand_in_take_counts(void* out) {
  const Lock lock(mutex);
  std::memcpy(out, &counts, sizeof(counts));
  counts = {used_bytes, 0, 0, 0, 0};
}
