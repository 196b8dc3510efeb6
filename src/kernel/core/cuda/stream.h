// One call's view of a GPU: MXNet's stream, its workspace, and a word for reporting bad input.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "kernel/core/cuda/workspace.h"
#include "kernel/core/device.h"

namespace mxdgl::cuda {

// Throws unless `status` is success. The message reads "CUDA could not <action>".
void Check(cudaError_t status, const char* action);

// A rule that kernels check. One that meets bad input raises the fault and goes on with a harmless
// value, so that the device never faults and the host need not wait between kernels.
struct Fault {
  static constexpr int kPlaceBits = 40;

  // The first rule, and its first place, win whatever the order of threads.
  __device__ void Raise(int64_t place) const { atomicMin(word, rule << kPlaceBits | place); }

  unsigned long long* word;
  unsigned long long rule;
};

class Stream final : public Device {
 public:
  Stream(int gpu, cudaStream_t handle, const WorkspaceAllocator& workspace);
  ~Stream() override;

  static Stream& Current() { return static_cast<Stream&>(Device::Current()); }

  int gpu() const { return gpu_; }
  cudaStream_t handle() const { return handle_; }

  // `report` throws the error for a place. It runs at the next read, or when the call ends.
  Fault Watch(std::function<void(int64_t place)> report);

  void* Allocate(int64_t bytes) override;
  void Fill(void* data, int64_t bytes, uint8_t value) override;
  void Copy(void* to, const void* from, int64_t bytes) override;
  void Write(void* to, const void* host, int64_t bytes) override;
  void RaiseFaults() override;

 private:
  friend class ScratchScope;

  struct Bytes {
    int64_t in_workspace = 0;
    int64_t in_all = 0;
  };

  void ReadInto(void* host, const void* from, int64_t bytes) override;
  void Transfer(void* to, const void* from, int64_t bytes, cudaMemcpyKind kind);
  void FreeOverflow(size_t kept);

  const int gpu_;
  const cudaStream_t handle_;
  const Workspace workspace_;
  Bytes taken_;
  int64_t peak_bytes_ = 0;
  std::vector<void*> overflow_;
  unsigned long long* fault_word_ = nullptr;
  std::vector<std::function<void(int64_t)>> reports_;
};

// Scratch memory taken while this lives is then used again. Work on a stream runs in order, so
// that needs no wait.
class ScratchScope {
 public:
  ScratchScope() = default;
  ScratchScope(const ScratchScope&) = delete;

  ~ScratchScope() {
    stream_.taken_ = taken_;
    stream_.FreeOverflow(num_overflows_);
  }

 private:
  Stream& stream_ = Stream::Current();
  const Stream::Bytes taken_ = stream_.taken_;
  const size_t num_overflows_ = stream_.overflow_.size();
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
