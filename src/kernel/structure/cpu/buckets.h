// The first pass of an MSD radix sort of edges. It scatters them, stably, by their key's high bits,
// so that each bucket can then be sorted within the cache. A single pass would need a histogram of
// all keys for every thread.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/edge_reads.h"

namespace mxdgl::cpu {

// Writes the run's keys, checked to be below their number.
using KeyReader = std::function<void(const EdgeRun& run, uint32_t* keys)>;

class Buckets {
 public:
  using Placer = std::function<void(const EdgeRun&, const uint32_t* keys, const uint32_t* slots)>;

  Buckets(int64_t num_edges, int64_t num_keys, KeyReader read_keys);

  int64_t size() const { return (num_keys_ >> shift_) + 1; }
  RowSpan Slots(int64_t i) const {
    return {starts_[i * num_tasks_], starts_[(i + 1) * num_tasks_]};
  }
  RowSpan Keys(int64_t i) const { return {i << shift_, std::min((i + 1) << shift_, num_keys_)}; }

  // Has `place` put each edge in its slot, in runs of up to kRunLength.
  void Scatter(const Placer& place) const;

  // The second pass: a counting sort of one bucket, whose j-th edge has key_at(j). It calls
  // move(j, slot) for each, and writes where each of its keys ends to offsets[key + 1].
  template <class KeyAt, class Move>
  void Sort(int64_t bucket, int64_t* offsets, KeyAt key_at, Move move) const {
    const RowSpan slots = Slots(bucket), keys = Keys(bucket);
    int64_t* cursors = offsets + 1;
    std::fill(cursors + keys.begin, cursors + keys.end, 0);
    for (int64_t j = 0; j < slots.size(); ++j) ++cursors[key_at(j)];
    for (int64_t key = keys.begin, offset = slots.begin; key < keys.end; ++key) {
      offset += std::exchange(cursors[key], offset);
    }
    for (int64_t j = 0; j < slots.size(); ++j) move(j, cursors[key_at(j)]++);
  }

 private:
  template <class Visit>
  void ForEachRun(int64_t task, Visit visit) const;

  int64_t num_edges_;
  int64_t num_keys_;
  KeyReader read_keys_;
  int64_t num_tasks_;
  int shift_ = 0;
  Buffer<int64_t> starts_;  // By bucket and then by task, which keeps the sort stable.
};

}  // namespace mxdgl::cpu
