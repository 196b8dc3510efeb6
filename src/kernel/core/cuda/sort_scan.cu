#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/sort_scan.h"

namespace mxdgl::cuda {
namespace {

// CUDA 11's CUB counts in an int.
int AsInt(int64_t count) {
  if (count > INT_MAX) Fail("a step on the GPU may have at most ", INT_MAX, " items, got ", count);
  return static_cast<int>(count);
}

// CUB is called once for the size of its working memory, and then with it.
template <class Algorithm>
void RunCub(const char* action, Algorithm algorithm) {
  const ScratchScope scope;
  size_t bytes = 0;
  Check(algorithm(nullptr, bytes), action);
  Check(algorithm(Scratch<char>(bytes), bytes), action);
}

}  // namespace

void CountsToOffsets(int64_t* counts, int64_t count) {
  Stream& stream = Stream::Current();
  stream.Fill(counts + count, sizeof(int64_t), 0);
  RunCub("scan", [&](void* memory, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(memory, bytes, counts, counts, AsInt(count + 1),
                                         stream.handle());
  });
}

template <class Key>
Sorted<Key> Sort(Key* keys, int64_t count, Key max_key) {
  uint32_t* indices = Scratch<uint32_t>(AsInt(count));
  ForEach(count, [=] __device__(int64_t i) { indices[i] = static_cast<uint32_t>(i); });
  if (count < 2) return {keys, indices};
  const int bits = 64 - __builtin_clzll(max_key | 1);
  cub::DoubleBuffer<Key> both_keys(keys, Scratch<Key>(count));
  cub::DoubleBuffer<uint32_t> both_indices(indices, Scratch<uint32_t>(count));
  RunCub("sort", [&](void* memory, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(memory, bytes, both_keys, both_indices, AsInt(count), 0,
                                           bits, Stream::Current().handle());
  });
  return {both_keys.Current(), both_indices.Current()};
}

template Sorted<uint32_t> Sort(uint32_t*, int64_t, uint32_t);
template Sorted<uint64_t> Sort(uint64_t*, int64_t, uint64_t);

IndexGroups GroupIndices(uint32_t* keys, int64_t count, int64_t num_groups) {
  const Sorted<uint32_t> sorted = Sort(keys, count, static_cast<uint32_t>(num_groups - 1));
  int64_t* offsets = Scratch<int64_t>(num_groups + 1);
  ForEach(num_groups + 1, [=] __device__(int64_t group) {
    offsets[group] = LowerBound(sorted.keys, count, group);
  });
  return {offsets, sorted.indices};
}

}  // namespace mxdgl::cuda
