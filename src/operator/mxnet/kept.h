// Recognises an array from call to call without reading it. MXNet gives an operator the array's
// address, and a version that rises with each write. That alone is unsound, since freed memory
// comes back with the same version. So an array is recognised only while an owner holds its
// storage.
#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "kernel/core/prepared.h"

namespace mxdgl {

// An NDArray's handle, and MXNDArrayGetData, which gives the current address of its values. That
// address changes if a write enlarges a sparse array.
struct Owner {
  void* handle;
  int (*find_values)(void* handle, void** values);
};

void Keep(const void* values, const Owner& owner);
void Release(const void* values, const void* handle);

// The version, and whatever else must be the same for two arrays at one address to be equal.
using Signature = std::array<uint64_t, 7>;

// Null unless the array is kept.
std::shared_ptr<Prepared> FindPrepared(const void* values, const Signature& signature);

}  // namespace mxdgl
