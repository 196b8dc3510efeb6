#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernel/sampling/draw.h"

namespace mxdgl::cpu {

// A row's entries of positive weight. After Load, one Draw* writes indices and returns their count.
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

  // Leaves out some of the loaded entries.
  void Remove(const uint32_t* indices, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
      const auto is_before = [&](const Entry& entry) { return entry.second < indices[i]; };
      std::partition_point(entries_.begin(), entries_.end(), is_before)->first = 0;
    }
    const auto is_removed = [](const Entry& entry) { return entry.first == 0; };
    entries_.erase(std::remove_if(entries_.begin(), entries_.end(), is_removed), entries_.end());
  }

  // Weighted sampling without replacement: the `count` smallest keys, written in the row's order.
  uint32_t DrawDistinct(RandomStream& random, uint32_t count, uint32_t* out) {
    if (count < entries_.size()) {
      for (auto& [key, index] : entries_) key = LogExponentialKey(random, key);
      std::nth_element(entries_.begin(), entries_.begin() + count, entries_.end());
      entries_.resize(count);
      std::sort(entries_.begin(), entries_.end(),
                [](auto a, auto b) { return a.second < b.second; });
    }
    for (const Entry& entry : entries_) *out++ = entry.second;
    return static_cast<uint32_t>(entries_.size());
  }

  // DrawDistinct for weights that are all equal.
  uint32_t DrawDistinctUniformly(RandomStream& random, uint32_t count, uint32_t* out) const {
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
