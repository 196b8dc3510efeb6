#include "kernel/structure/cpu/buckets.h"

#include <vector>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kEdgesPerBucket = 1 << 14;
constexpr int64_t kMaxBuckets = 512;  // Their write cursors should fit the L1 cache.

}  // namespace

template <class Visit>
void Buckets::ForEachRun(int64_t task, Visit visit) const {
  uint32_t keys[kRunLength];
  const RowSpan edges = {num_edges_ * task / num_tasks_, num_edges_ * (task + 1) / num_tasks_};
  ForEachRunIn(edges, [&](const EdgeRun& run) {
    read_keys_(run, keys);
    visit(run, keys);
  });
}

Buckets::Buckets(int64_t num_edges, int64_t num_keys, KeyReader read_keys)
    : num_edges_(num_edges),
      num_keys_(num_keys),
      read_keys_(std::move(read_keys)),
      num_tasks_(CountTasks(num_edges, 4 * kGrain)) {
  while (size() > std::clamp<int64_t>(num_edges / kEdgesPerBucket, 1, kMaxBuckets)) ++shift_;
  starts_ = Buffer<int64_t>(size() * num_tasks_ + 1);
  RunTasks(num_tasks_, [&](int64_t task) {
    std::vector<uint32_t> counts(size());
    ForEachRun(task, [&](const EdgeRun& run, const uint32_t* keys) {
      run.ForEach([&, shift = shift_](int64_t i, int64_t) { ++counts[keys[i] >> shift]; });
    });
    for (int64_t i = 0; i < size(); ++i) starts_[i * num_tasks_ + task] = counts[i];
  });
  CountsToOffsets(starts_.data(), size() * num_tasks_);
}

void Buckets::Scatter(const Placer& place) const {
  RunTasks(num_tasks_, [&](int64_t task) {
    std::vector<uint32_t> heads(size());
    for (int64_t i = 0; i < size(); ++i) heads[i] = starts_[i * num_tasks_ + task];
    uint32_t slots[kRunLength];
    ForEachRun(task, [&](const EdgeRun& run, const uint32_t* keys) {
      run.ForEach(
          [&, shift = shift_](int64_t i, int64_t) { slots[i] = heads[keys[i] >> shift]++; });
      place(run, keys, slots);
    });
  });
}

}  // namespace mxdgl::cpu
