// Where a call runs. A contract header declares a Kernel, each device's file enters a function in
// it, and calling the Kernel takes the one for the current device. So callers know no device.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/error.h"

namespace mxdgl {

// A device for the length of one call. While it lives, it is its thread's current one.
class Device {
 public:
  Device(const Device&) = delete;
  virtual ~Device();

  static Device& Current();

  // Copies from the current device, or from the host on a thread that has none.
  static void Read(void* to, const void* from, int64_t bytes);

  bool is_cuda() const { return is_cuda_; }

  // Uninitialised. It lasts until the call ends or, on a GPU, the enclosing ScratchScope does.
  virtual void* Allocate(int64_t bytes) = 0;

  virtual void Fill(void* data, int64_t bytes, uint8_t value) = 0;
  virtual void Copy(void* to, const void* from, int64_t bytes) = 0;
  virtual void Write(void* to, const void* host, int64_t bytes) = 0;

  // Fills an output that may never be read with zeros.
  virtual void ClearLazily(void* data, int64_t bytes) { Fill(data, bytes, 0); }

  // Announces an output.
  virtual void WillWrite(void* /*data*/, int64_t /*bytes*/) {}

  // Throws if work that is under way meets bad input.
  virtual void RaiseFaults() {}

 protected:
  explicit Device(bool is_cuda);

  virtual void ReadInto(void* host, const void* from, int64_t bytes) = 0;

 private:
  const bool is_cuda_;
};

std::unique_ptr<Device> OpenCpu();

// Fails in a build without CUDA.
std::unique_ptr<Device> OpenCuda(int gpu, void* stream);
bool HasCuda();

// The functions below work on the current device's memory.

template <class T>
T* Scratch(int64_t count) {
  return static_cast<T*>(Device::Current().Allocate(count * sizeof(T)));
}

inline Array Scratch(DType dtype, const Shape& shape) {
  Array array = {"a temporary", nullptr, dtype, shape};
  array.data = Scratch<char>(array.bytes());
  return array;
}

inline void Clear(const Array& array) { Device::Current().Fill(array.data, array.bytes(), 0); }

inline void ClearLazily(const Array& array) {
  Device::Current().ClearLazily(array.data, array.bytes());
}

// Fills all but the first `rows` rows with zeros, and returns those first rows.
inline Array ClearAfter(const Array& array, int64_t rows) {
  const Array first = array.FirstRows(rows);
  Device::Current().Fill(array.As<char>() + first.bytes(), array.bytes() - first.bytes(), 0);
  return first;
}

inline void Copy(const Array& from, const Array& to) {
  Device::Current().Copy(to.data, from.data, to.bytes());
}

template <class T>
T Fetch(const T* from) {
  T value;
  Device::Read(&value, from, sizeof(T));
  return value;
}

template <class T>
void Store(T* to, const T& value) {
  Device::Current().Write(to, &value, sizeof(T));
}

template <class T>
T* Upload(const std::vector<T>& values) {
  T* copy = Scratch<T>(values.size());
  Device::Current().Write(copy, values.data(), values.size() * sizeof(T));
  return copy;
}

template <class Signature>
struct Kernel;

template <class Result, class... Arguments>
struct Kernel<Result(Arguments...)> {
  using Function = Result(Arguments...);

  Result operator()(Arguments... arguments) const {
    if (!is_available())
      Fail("runs on the CPU only: move its inputs there with as_in_context(mx.cpu())");
    return function()(arguments...);
  }

  bool is_available() const { return function() != nullptr; }
  Function* function() const { return Device::Current().is_cuda() ? on_cuda : on_cpu; }

  Function* on_cpu = nullptr;
  Function* on_cuda = nullptr;
};

// A static instance of either enters a function in its Kernel when the library loads.
struct OnCpu {
  template <class Signature>
  OnCpu(Kernel<Signature>& kernel, Signature* function) {
    kernel.on_cpu = function;
  }
};

struct OnCuda {
  template <class Signature>
  OnCuda(Kernel<Signature>& kernel, Signature* function) {
    kernel.on_cuda = function;
  }
};

}  // namespace mxdgl
