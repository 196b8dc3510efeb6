// Id arrays, which users pass as any integer type or as floats that hold whole numbers.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"

namespace mxdgl::cuda {

// Elements [begin, end) as int64. A float that fails IsWholeNumber raises a fault and reads as 0.
int64_t* ReadIds(const Array& ids, int64_t begin, int64_t end);

// The first `count` elements, each of which must also be in [0, limit).
int64_t* ReadIdsBelow(const Array& ids, int64_t count, int64_t limit);

}  // namespace mxdgl::cuda
