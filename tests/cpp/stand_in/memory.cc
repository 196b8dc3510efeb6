// Device memory starts as junk, ends at a page that cannot be touched, and is closed to the host.
#include <cuda_runtime.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <map>

namespace stand_in {
namespace {

constexpr size_t kAlignment = 16, kJunkBytes = 8 << 20, kCapacity = size_t{12} << 30;
constexpr char kJunk = -2;  // Huge as a float, and out of range as an id.

struct Block {
  char* pages;
  size_t page_bytes;
  size_t bytes;
};

std::map<char*, Block, std::less<>> blocks;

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
  Protect(PROT_READ | PROT_WRITE);
  work();
  Protect(PROT_NONE);
  return cudaSuccess;
}

}  // namespace stand_in

using namespace stand_in;

cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }

cudaError_t cudaSetDevice(int device) { return device == 0 ? cudaSuccess : cudaErrorInvalidValue; }

cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  *free = *total = kCapacity;
  for (const auto& [start, block] : blocks) *free -= block.bytes;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** data, size_t bytes) {
  size_t free, total;
  cudaMemGetInfo(&free, &total);
  if (bytes > free) return cudaErrorMemoryAllocation;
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
  return cudaSuccess;
}

cudaError_t cudaFree(void* data) {
  if (!data) return cudaSuccess;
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
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* data, int value, size_t bytes, cudaStream_t stream) {
  if (!IsOnDevice(data, bytes)) return cudaErrorInvalidValue;
  return OnDevice(stream, [&] { std::memset(data, value, bytes); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (IsOnDevice(to, bytes) != (kind != cudaMemcpyDeviceToHost) ||
      IsOnDevice(from, bytes) != (kind != cudaMemcpyHostToDevice)) {
    return cudaErrorInvalidValue;
  }
  return OnDevice(stream, [&] { std::memcpy(to, from, bytes); });
}

extern "C" size_t stand_in_count_allocations() { return blocks.size(); }
