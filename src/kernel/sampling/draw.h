// Drawing entries of one row, in the same way on every device.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernel/core/random.h"

namespace mxdgl {

// Writes `count` distinct indices below `size`, in no particular order. Every subset is equally
// likely.
MXDGL_HOST_DEVICE inline void DrawUniform(RandomStream& random, uint32_t size, uint32_t count,
                                          uint32_t* out) {
  if (count == size) {
    for (uint32_t index = 0; index < count; ++index) out[index] = index;
  } else if (uint64_t{count} * count > uint64_t{32} * size) {
    // Selection sampling: one draw per entry.
    for (uint32_t index = 0; count > 0; ++index) {
      if (random.Below(size - index) < count) *out++ = index, --count;
    }
  } else {
    // Floyd's method: one draw per result. The search has no branch to mispredict.
    for (uint32_t drawn = 0; drawn < count; ++drawn) {
      const uint32_t top = size - count + drawn, index = random.Below(top + 1);
      uint32_t is_taken = 0;
      for (uint32_t i = 0; i < drawn; ++i) is_taken |= out[i] == index;
      out[drawn] = is_taken ? top : index;
    }
  }
}

// Entries are drawn one after another in proportion to weight as a race: each gets an exponential
// time with its weight as the rate, and the earliest win. This is the logarithm of that time. No
// running total is kept, so tiny weights are not lost beside huge ones.
MXDGL_HOST_DEVICE inline double RaceTime(RandomStream& random, double weight) {
  return log(-log(random.Unit())) - log(weight);
}

}  // namespace mxdgl
