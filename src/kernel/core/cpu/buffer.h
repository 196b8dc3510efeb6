// Working memory. MXNet's workspace is a single block whose size is an int, so it is not used.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>

#include "kernel/core/array.h"
#include "kernel/core/cpu/vector/kernels.h"

namespace mxdgl::cpu {

// Asks for huge pages under a large block that is about to be written. Large blocks are freshly
// mapped, and faulting them in 4 KiB at a time can cost as much as the kernel that fills them.
void AdviseHugePages(void* data, int64_t bytes);

void FillBytes(void* data, int64_t bytes, uint8_t value);

inline void ZeroFill(void* data, int64_t bytes) { FillBytes(data, bytes, 0); }

// Gives the pages of a large block back to the system, which supplies zeros if they are read.
void ZeroFillLazily(void* data, int64_t bytes);

inline void Prefetch(const void* data, int64_t bytes) {
  for (int64_t at = 0; at < bytes; at += kCacheLine)
    __builtin_prefetch(static_cast<const char*>(data) + at);
}

// Copies between a feature type and its accumulator's, either way.
template <class From, class To>
void CopyConverted(const From* from, int64_t count, To* to) {
  if constexpr (std::is_same_v<From, To>) {
    std::copy_n(from, count, to);
  } else if constexpr (std::is_same_v<To, Half>) {
    vector::FloatsToHalves(from, count, to);
  } else {
    vector::HalvesToFloats(from, count, to);
  }
}

// Aligned to a cache line. Release with std::free.
void* Allocate(int64_t bytes);

// An array that, unlike std::vector, is not first zeroed by one thread.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(int64_t size) : data_(static_cast<T*>(Allocate(size * sizeof(T)))), size_(size) {}

  T* data() const { return data_.get(); }
  int64_t size() const { return size_; }
  T& operator[](int64_t i) const { return data()[i]; }
  T* begin() const { return data(); }
  T* end() const { return data() + size_; }

 private:
  struct Free {
    void operator()(T* data) const { std::free(data); }
  };

  std::unique_ptr<T, Free> data_;
  int64_t size_ = 0;
};

// An uninitialised Array that owns its memory. Scratch, by contrast, lasts until the call ends.
class Temporary : public Array {
 public:
  Temporary(DType dtype, const Shape& shape)
      : Array{"a temporary", nullptr, dtype, shape}, memory_(bytes()) {
    data = memory_.data();
  }

 private:
  Buffer<char> memory_;
};

}  // namespace mxdgl::cpu
