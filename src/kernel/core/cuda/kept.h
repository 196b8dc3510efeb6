// Memory on a GPU that outlasts its call, for the items of a Prepared.
#pragma once

#include <cstdint>
#include <memory>

namespace mxdgl::cuda {

// A finished copy of `data`, which any stream may read, or null if the GPU has no room for one. It
// first raises the faults of the work that made `data`.
std::shared_ptr<void> CopyToKeep(const void* data, int64_t bytes);

template <class T>
class KeptArray {
 public:
  KeptArray(const T* data, int64_t count) : memory_(CopyToKeep(data, count * sizeof(T))) {}

  const T* data() const { return static_cast<const T*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace mxdgl::cuda
