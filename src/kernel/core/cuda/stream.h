// One call's view of a GPU: MXNet's stream, scratch memory, and a word for reporting bad input.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "kernel/core/device.h"

namespace mxdgl::cuda {

// Throws unless `status` is success. The message reads "CUDA could not <action>".
void Check(cudaError_t status, const char* action);

// A rule that kernels check. One that meets bad input raises the fault and goes on with a harmless
// value, so that the device never faults and the host need not wait between kernels.
struct Fault {
  static constexpr int kPlaceBits = 40;

  // The first rule, and its first place, win whatever the order of threads.
  __device__ void Raise(int64_t place) const {
    if (word) atomicMin(word, rule << kPlaceBits | place);
  }

  unsigned long long* word;  // Null for input that has passed the rule before.
  unsigned long long rule;
};

class Stream final : public Device {
 public:
  Stream(int gpu, cudaStream_t handle);
  ~Stream() override;

  static Stream& Current() { return static_cast<Stream&>(Device::Current()); }

  int gpu() const { return gpu_; }
  cudaStream_t handle() const { return handle_; }

  // `report` throws the error for a place. It runs at the next read or RaiseFaults. A backward pass
  // may have neither.
  Fault Watch(std::function<void(int64_t place)> report);

  void* Allocate(int64_t bytes) override;
  void Fill(void* data, int64_t bytes, uint8_t value) override;
  void Copy(void* to, const void* from, int64_t bytes) override;
  void Write(void* to, const void* host, int64_t bytes) override;
  void RaiseFaults() override;

 private:
  friend class ScratchScope;

  void ReadInto(void* host, const void* from, int64_t bytes) override;
  void Transfer(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind);
  void FreeScratch(size_t kept);

  const int gpu_;
  const cudaStream_t handle_;
  const cudaMemPool_t pool_;
  std::vector<void*> scratch_;
  unsigned long long* fault_word_ = nullptr;
  std::vector<std::function<void(int64_t)>> reports_;
};

// Scratch memory taken while this lives then goes back to the pool. Work on a stream runs in order,
// so that needs no wait.
class ScratchScope {
 public:
  ScratchScope() = default;
  ScratchScope(const ScratchScope&) = delete;

  ~ScratchScope() { stream_.FreeScratch(num_blocks_); }

 private:
  Stream& stream_ = Stream::Current();
  const size_t num_blocks_ = stream_.scratch_.size();
};

inline Fault Watch(std::function<void(int64_t place)> report) {
  return Stream::Current().Watch(std::move(report));
}

inline void RaiseFaults() { Stream::Current().RaiseFaults(); }

template <class T>
void CopyItems(const T* from, int64_t count, T* to) {
  Stream::Current().Copy(to, from, count * sizeof(T));
}

template <class T>
T* FilledScratch(int64_t count, uint8_t byte) {
  T* data = Scratch<T>(count);
  Stream::Current().Fill(data, count * sizeof(T), byte);
  return data;
}

}  // namespace mxdgl::cuda
