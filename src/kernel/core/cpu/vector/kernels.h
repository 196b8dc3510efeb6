// The entry points of the vector code for conversions and ids.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/dtype.h"

namespace mxdgl::cpu {

MXDGL_VECTOR_KERNEL(FloatsToHalves, void(const float* values, int64_t count, Half* out))
MXDGL_VECTOR_KERNEL(HalvesToFloats, void(const Half* values, int64_t count, float* out))

// Copies the ids, and returns whether all are in [0, limit).
MXDGL_VECTOR_KERNEL(NarrowIds,
                    bool(const int64_t* ids, int64_t count, int64_t limit, uint32_t* out))

// Whether the ids are first, first + 1, first + 2...
MXDGL_VECTOR_KERNEL(IsIota, bool(const int64_t* ids, int64_t count, int64_t first))

}  // namespace mxdgl::cpu
