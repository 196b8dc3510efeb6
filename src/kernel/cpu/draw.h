// Drawing entries of one row.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "kernel/random.h"

namespace mxdgl::cpu {

// Writes `count` distinct indices below `size`, in no particular order. Every subset is equally
// likely.
inline void DrawUniform(RandomStream& random, uint32_t size, uint32_t count, uint32_t* out) {
  if (count == size) {
    std::iota(out, out + count, 0u);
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

// The entries of a row that have a positive weight. Each Load serves one draw, which writes indices
// and returns how many.
class WeightedRow {
 public:
  template <class WeightAt>
  WeightedRow& Load(uint32_t size, WeightAt weight_at) {
    entries_.clear();
    for (uint32_t index = 0; index < size; ++index) {
      const double weight = weight_at(index);
      if (weight > 0) entries_.emplace_back(weight, index);
    }
    return *this;
  }

  // One entry after another in proportion to weight, as a race: each gets an exponential time with
  // its weight as the rate, and the earliest win. No running total is kept, so tiny weights are not
  // lost beside huge ones.
  uint32_t DrawDistinct(RandomStream& random, uint32_t count, uint32_t* out) {
    if (count < entries_.size()) {
      for (auto& [key, index] : entries_) key = std::log(-std::log(random.Unit())) - std::log(key);
      std::nth_element(entries_.begin(), entries_.begin() + count, entries_.end());
      entries_.resize(count);
    }
    for (const Entry& entry : entries_) *out++ = entry.second;
    return static_cast<uint32_t>(entries_.size());
  }

  // The same for weights that are all equal.
  uint32_t DrawDistinctEvenly(RandomStream& random, uint32_t count, uint32_t* out) const {
    const auto size = static_cast<uint32_t>(entries_.size());
    count = std::min(count, size);
    DrawUniform(random, size, count, out);
    for (uint32_t i = 0; i < count; ++i) out[i] = entries_[out[i]].second;
    return count;
  }

  uint32_t DrawWithReplacement(RandomStream& random, uint32_t count, uint32_t* out) {
    if (entries_.empty()) return 0;
    double total = 0;
    for (auto& [key, index] : entries_) key = total += key;
    for (uint32_t i = 0; i < count; ++i) {
      const Entry point = {random.Unit() * total, 0};
      out[i] = std::lower_bound(entries_.begin(), entries_.end() - 1, point)->second;
    }
    return count;
  }

 private:
  using Entry = std::pair<double, uint32_t>;

  std::vector<Entry> entries_;  // Kept between rows to save allocations.
};

}  // namespace mxdgl::cpu
