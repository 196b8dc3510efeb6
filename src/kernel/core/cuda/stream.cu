#include <algorithm>
#include <climits>
#include <exception>
#include <utility>

#include "kernel/core/cuda/pool.h"
#include "kernel/core/cuda/stream.h"

namespace mxdgl::cuda {
namespace {

constexpr unsigned long long kNoFault = ULLONG_MAX;

}  // namespace

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, or the next call would report it.
  Fail("CUDA could not ", action, ": ", cudaGetErrorString(status));
}

Stream::Stream(int gpu, cudaStream_t handle)
    : Device(/*is_cuda=*/true), gpu_(gpu), handle_(handle), pool_(ScratchPool(gpu)) {
  // The fault word is allocated before any ScratchScope opens, so that none frees it.
  fault_word_ = static_cast<unsigned long long*>(Allocate(sizeof(kNoFault)));
}

Stream::~Stream() {
  FreeScratch(0);
  // After an error MXNet does not wait for the stream, and could give our arrays to another.
  if (std::uncaught_exceptions() > 0) cudaStreamSynchronize(handle_);
}

void* Stream::Allocate(int64_t bytes) {
  void*& block = scratch_.emplace_back();
  Check(cudaMallocFromPoolAsync(&block, std::max<int64_t>(bytes, 1), pool_, handle_),
        "allocate working memory (ctx.empty_cache() releases what MXNet's pool holds)");
  return block;
}

void Stream::FreeScratch(size_t kept) {
  for (; scratch_.size() > kept; scratch_.pop_back()) {
    if (scratch_.back()) cudaFreeAsync(scratch_.back(), handle_);
  }
}

void Stream::Fill(void* data, int64_t bytes, uint8_t value) {
  if (bytes > 0) Check(cudaMemsetAsync(data, value, bytes, handle_), "fill memory");
}

void Stream::Transfer(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind) {
  if (bytes > 0) Check(cudaMemcpyAsync(to, from, bytes, kind, handle_), "copy memory");
}

void Stream::Copy(void* to, const void* from, int64_t bytes) {
  Transfer(to, from, bytes, cudaMemcpyDeviceToDevice);
}

// `host` may be freed on return: cudaMemcpyAsync has staged pageable memory by then.
void Stream::Write(void* to, const void* host, int64_t bytes) {
  Transfer(to, host, bytes, cudaMemcpyHostToDevice);
}

// Every read checks for faults, or the host might size arrays by a value from bad input.
void Stream::ReadInto(void* host, const void* from, int64_t bytes) {
  unsigned long long fault = kNoFault;
  Transfer(host, from, bytes, cudaMemcpyDeviceToHost);
  if (!reports_.empty()) Transfer(&fault, fault_word_, sizeof(fault), cudaMemcpyDeviceToHost);
  Check(cudaStreamSynchronize(handle_), "finish a kernel");
  if (fault == kNoFault) return;
  const auto reports = std::exchange(reports_, {});  // A report calls ReadInto.
  reports.at(fault >> Fault::kPlaceBits)(fault & ((1ull << Fault::kPlaceBits) - 1));
  throw std::logic_error("a kernel's fault was not reported");
}

void Stream::RaiseFaults() {
  if (!reports_.empty()) ReadInto(nullptr, nullptr, 0);
}

Fault Stream::Watch(std::function<void(int64_t)> report) {
  if (reports_.empty()) Fill(fault_word_, sizeof(kNoFault), 0xff);
  reports_.push_back(std::move(report));
  return {fault_word_, reports_.size() - 1};
}

}  // namespace mxdgl::cuda

namespace mxdgl {

std::unique_ptr<Device> OpenCuda(int gpu, void* stream) {
  cuda::Check(cudaSetDevice(gpu), "select the GPU");
  return std::make_unique<cuda::Stream>(gpu, static_cast<cudaStream_t>(stream));
}

bool HasCuda() { return true; }

}  // namespace mxdgl
