// Scratch memory is a stack in the workspace. What does not fit there comes from CUDA.
#include <algorithm>
#include <climits>
#include <exception>
#include <utility>

#include "kernel/core/cuda/stream.h"

namespace mxdgl::cuda {
namespace {

constexpr int64_t kAlignment = 256;
constexpr unsigned long long kNoFault = ULLONG_MAX;

}  // namespace

void Check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears the error, or the next call would report it.
  Fail("CUDA could not ", action, ": ", cudaGetErrorString(status));
}

Stream::Stream(int gpu, cudaStream_t handle, const WorkspaceAllocator& workspace)
    : Device(/*is_cuda=*/true),
      gpu_(gpu),
      handle_(handle),
      workspace_(TakeWorkspace(gpu, workspace)) {
  fault_word_ = static_cast<unsigned long long*>(Allocate(sizeof(kNoFault)));
}

Stream::~Stream() {
  // After an error MXNet does not wait, and would give the arrays to another stream.
  if (std::uncaught_exceptions() > 0) cudaStreamSynchronize(handle_);
  FreeOverflow(0);
  if (peak_bytes_ > workspace_.bytes) RequestWorkspace(gpu_, peak_bytes_);
}

void* Stream::Allocate(int64_t bytes) {
  const int64_t padded = (bytes / kAlignment + 1) * kAlignment;
  if (padded <= INT_MAX) peak_bytes_ = std::max(peak_bytes_, taken_.in_all += padded);
  if (taken_.in_workspace + padded <= workspace_.bytes) {
    return workspace_.data + std::exchange(taken_.in_workspace, taken_.in_workspace + padded);
  }
  void*& block = overflow_.emplace_back();
  Check(cudaMalloc(&block, std::max<int64_t>(bytes, 1)),
        "allocate working memory (ctx.empty_cache() releases what MXNet's pool holds)");
  return block;
}

void Stream::FreeOverflow(size_t kept) {
  if (overflow_.size() > kept) cudaStreamSynchronize(handle_);
  for (; overflow_.size() > kept; overflow_.pop_back()) cudaFree(overflow_.back());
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

std::unique_ptr<Device> OpenCuda(int gpu, void* stream, WorkspaceAllocator workspace) {
  cuda::Check(cudaSetDevice(gpu), "select the GPU");
  return std::make_unique<cuda::Stream>(gpu, static_cast<cudaStream_t>(stream), workspace);
}

bool HasCuda() { return true; }

}  // namespace mxdgl
