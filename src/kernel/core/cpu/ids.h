// Id arrays, which users pass as any integer type or as floats that hold whole numbers.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cpu/buffer.h"

namespace mxdgl::cpu {

// Elements [begin, end) as int64. A float that fails IsWholeNumber is an error.
Buffer<int64_t> ReadIds(const Array& ids, int64_t begin, int64_t end);

// The first `count` elements, each of which must also be in [0, limit).
Buffer<int64_t> ReadIdsBelow(const Array& ids, int64_t count, int64_t limit);

}  // namespace mxdgl::cpu
