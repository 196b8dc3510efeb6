// Drawing entries of one row, in the same way on every device.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernel/core/random.h"

namespace mxdgl {

// Writes a uniformly random subset of [0, size) that has `count` elements, in no particular order.
MXDGL_HOST_DEVICE inline void DrawUniform(RandomStream& random, uint32_t size, uint32_t count,
                                          uint32_t* out) {
  if (count == size) {
    for (uint32_t index = 0; index < count; ++index) out[index] = index;
  } else if (uint64_t{count} * count > uint64_t{32} * size) {
    // Selection sampling (Knuth's Algorithm S): one draw per entry.
    for (uint32_t index = 0; count > 0; ++index) {
      if (random.Below(size - index) < count) *out++ = index, --count;
    }
  } else {
    // Floyd's algorithm: one draw per result. The search has no branch to mispredict.
    for (uint32_t drawn = 0; drawn < count; ++drawn) {
      const uint32_t top = size - count + drawn, index = random.Below(top + 1);
      uint32_t is_taken = 0;
      for (uint32_t i = 0; i < drawn; ++i) is_taken |= out[i] == index;
      out[drawn] = is_taken ? top : index;
    }
  }
}

// A point in (0, total]. The first running total of weights to reach it is a weighted draw.
MXDGL_HOST_DEVICE inline double DrawPoint(RandomStream& random, double total) {
  const double point = random.Unit() * total;
  return point > 0 ? point : total;  // The product may underflow.
}

// A row of at least this many edges gets a table of running totals. A shorter one is read whole for
// each weighted draw.
constexpr int64_t kMinTableSize = 16;

// Whether repeats will be rare enough, and cheap enough to find, for DrawByRejection.
MXDGL_HOST_DEVICE inline bool SuitsRejection(int64_t size, int64_t count, bool replaces) {
  return size >= kMinTableSize && (replaces || (2 * count <= size && count * count <= 32 * size));
}

// Keeps each result of draw() that is allowed and, unless `replaces`, new. It gives up after a few
// tries for each, and returns how many it has. Draws have no memory, so any other method can then
// draw the rest from what is left.
template <class Draw, class IsAllowed>
MXDGL_HOST_DEVICE uint32_t DrawByRejection(uint32_t count, bool replaces, uint32_t* out, Draw draw,
                                           IsAllowed is_allowed) {
  uint32_t found = 0;
  for (int64_t tries = 4 * int64_t{count} + 32; tries > 0 && found < count; --tries) {
    const uint32_t index = out[found] = draw();
    uint32_t is_taken = 0;
    for (uint32_t i = 0; !replaces && i < found; ++i) is_taken |= out[i] == index;
    found += !is_taken && is_allowed(index);
  }
  return found;
}

// Weighted sampling without replacement (Efraimidis-Spirakis): each entry gets an exponential key
// with its weight as the rate, and the smallest keys are drawn. This is the key's logarithm. No
// running total is kept, so tiny weights are not lost beside huge ones.
MXDGL_HOST_DEVICE inline double LogExponentialKey(RandomStream& random, double weight) {
  return log(-log(random.Unit())) - log(weight);
}

}  // namespace mxdgl
