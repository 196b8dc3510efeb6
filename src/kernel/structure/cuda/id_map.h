// A hash table from parent ids to the first index that has each. Which slot an id takes depends on
// the order of threads, but its index does not.
#pragma once

#include <cstdint>
#include <string>

#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/random.h"

namespace mxdgl::cuda {

struct IdMap {
  static constexpr int64_t kAbsent = -1;
  static constexpr unsigned long long kFree = ULLONG_MAX;

  // The ids are in [0, 2^31).
  static IdMap OfFirst(const int64_t* ids, int64_t count);

  // Refuses a repeat in the array called `name`.
  static IdMap OfDistinct(const int64_t* ids, int64_t count, const std::string& name);

  // `id` may be any int64.
  __device__ int64_t Find(int64_t id) const {
    for (uint64_t slot = Home(id); slots[slot] != kFree; slot = Next(slot)) {
      if (static_cast<int64_t>(slots[slot] >> 32) == id) return slots[slot] & UINT32_MAX;
    }
    return kAbsent;
  }

  __device__ uint64_t Home(int64_t id) const {
    return static_cast<uint64_t>(id) * kGoldenRatio >> (64 - bits);
  }

  __device__ uint64_t Next(uint64_t slot) const { return (slot + 1) & ((uint64_t{1} << bits) - 1); }

  unsigned long long* slots = nullptr;  // Each is PairKey(id, index).
  int bits = 1;
};

// The index of each column of `graph`. One that has none raises `absent` at its position.
const int64_t* LocalColumns(const CheckedCsr& graph, IdMap local_ids, Fault absent);

// Replaces each of `ids` by its first index in members[0, size). New ids are numbered on from there
// in order of first appearance, and appended while `members` has fewer than `capacity`. Returns how
// many members there would be without that limit.
int64_t NumberNodes(int64_t* ids, int64_t count, int64_t* members, int64_t size, int64_t capacity);

}  // namespace mxdgl::cuda
