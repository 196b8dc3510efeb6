// CUB's scan and sort. One unit instantiates them, since they are slow to compile.
#pragma once

#include <cstdint>

#include "kernel/core/cuda/launch.h"

namespace mxdgl::cuda {

// Exclusive scan in place: replaces `count` counts by offsets, and stores the total after them.
void CountsToOffsets(int64_t* counts, int64_t count);

template <class Key>
struct Sorted {
  const Key* keys;
  const uint32_t* indices;  // Where each key came from.
};

// A stable sort of uint32 or uint64 keys, none of which is above `max_key`. It overwrites `keys`.
template <class Key>
Sorted<Key> Sort(Key* keys, int64_t count, Key max_key);

// Group i holds indices[offsets[i], offsets[i + 1]), which ascend.
struct IndexGroups {
  const int64_t* offsets;
  const uint32_t* indices;
};

// Groups the indices of `keys`, which it overwrites.
IndexGroups GroupIndices(uint32_t* keys, int64_t count, int64_t num_groups);

// A key that sorts by `major` and then by `minor`.
MXDGL_HOST_DEVICE inline uint64_t PairKey(uint64_t major, uint32_t minor) {
  return major << 32 | minor;
}

template <class CountAt>
struct WriteCounts {
  __device__ void operator()(int64_t i) const { counts[i] = count_at(i); }

  int64_t* counts;
  CountAt count_at;
};

// The offsets of count_at(0), count_at(1)... and then their total.
template <class CountAt>
int64_t* OffsetsOf(int64_t count, CountAt count_at) {
  int64_t* offsets = Scratch<int64_t>(count + 1);
  ForEach(count, WriteCounts<CountAt>{offsets, count_at});
  CountsToOffsets(offsets, count);
  return offsets;
}

}  // namespace mxdgl::cuda
