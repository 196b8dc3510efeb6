// Drawing entries of one row without replacement. Both functions write ascending indices.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "kernel/random.h"

namespace mxdgl::cpu {

// Writes `count` distinct indices below `size`, every subset being equally likely.
inline void DrawUniform(RandomStream& random, uint32_t size, uint32_t count, uint32_t* out) {
  if (count == size) {
    std::iota(out, out + count, 0u);
  } else if (uint64_t{count} * count > uint64_t{64} * size) {
    // Selection sampling: one draw per entry.
    for (uint32_t index = 0; count > 0; ++index) {
      if (random.Below(size - index) < count) *out++ = index, --count;
    }
  } else {
    // Floyd's method: one draw per result, and an insertion to keep the results sorted.
    for (uint32_t drawn = 0; drawn < count; ++drawn) {
      const uint32_t top = size - count + drawn;
      const uint32_t index = random.Below(top + 1);
      uint32_t* place = std::lower_bound(out, out + drawn, index);
      if (place != out + drawn && *place == index) {
        out[drawn] = top;
      } else {
        std::copy_backward(place, out + drawn, out + drawn + 1);
        *place = index;
      }
    }
  }
}

// Draws one entry after another in proportion to weight, as a race: each entry gets an exponential
// time with its weight as the rate, and the earliest win. No running total is kept, so tiny weights
// are not lost beside huge ones.
class WeightedDraw {
 public:
  // Writes up to `count` indices below `size`, none of weight 0, and returns how many.
  template <class WeightAt>
  uint32_t operator()(RandomStream& random, uint32_t size, uint32_t count, WeightAt weight_at,
                      uint32_t* out) {
    race_.clear();
    for (uint32_t index = 0; index < size; ++index) {
      const double weight = weight_at(index);
      if (weight > 0) race_.emplace_back(weight, index);
    }
    if (count < race_.size()) {
      for (auto& [key, index] : race_) key = std::log(-std::log(random.Unit())) - std::log(key);
      std::nth_element(race_.begin(), race_.begin() + count, race_.end());
      race_.resize(count);
    }
    uint32_t* end =
        std::transform(race_.begin(), race_.end(), out, [](auto e) { return e.second; });
    std::sort(out, end);
    return static_cast<uint32_t>(race_.size());
  }

 private:
  std::vector<std::pair<double, uint32_t>> race_;  // Kept between rows to save allocations.
};

}  // namespace mxdgl::cpu
