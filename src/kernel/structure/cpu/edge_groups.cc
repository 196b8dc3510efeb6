// An MSD radix sort: edges are scattered into buckets by their key's high bits, and then each
// bucket is sorted within the cache. One pass would need a histogram of all keys for every thread.
#include "kernel/structure/cpu/edge_groups.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRun = 1024;
constexpr int64_t kEdgesPerBucket = 1 << 14;
constexpr int64_t kMaxBuckets = 512;  // Their write cursors should fit the L1 cache.

struct Entry {
  uint32_t key;
  uint32_t row;
  uint32_t position;
};

}  // namespace

EdgeGroups GroupEdges(const Csr& graph, int64_t num_groups, const KeyReader& read_keys) {
  const int64_t num_edges = graph.num_edges;
  const int64_t max_buckets = std::clamp<int64_t>(num_edges / kEdgesPerBucket, 1, kMaxBuckets);
  int shift = 0;
  while ((num_groups >> shift) >= max_buckets) ++shift;
  const int64_t num_buckets = (num_groups >> shift) + 1;
  const int64_t tasks = CountTasks(num_edges, 4 * kGrain);

  const auto for_each_run = [&](int64_t task, auto visit) {
    uint32_t keys[kRun];
    const int64_t end = num_edges * (task + 1) / tasks;
    for (int64_t begin = num_edges * task / tasks; begin < end; begin += kRun) {
      const EdgeRun run = {begin, std::min(kRun, end - begin)};
      read_keys(run, keys);
      visit(run, keys);
    }
  };

  // Ordered by bucket and then by task, which keeps the sort stable.
  const Buffer<int64_t> starts(num_buckets * tasks + 1);
  RunTasks(tasks, [&](int64_t task) {
    std::vector<int64_t> counts(num_buckets);
    for_each_run(task, [&](const EdgeRun& run, const uint32_t* keys) {
      run.ForEach([&, shift](int64_t i, int64_t) { ++counts[keys[i] >> shift]; });
    });
    for (int64_t b = 0; b < num_buckets; ++b) starts[b * tasks + task] = counts[b];
  });
  CountsToOffsets(starts.data(), num_buckets * tasks);

  const Buffer<Entry> entries(num_edges);
  RunTasks(tasks, [&](int64_t task) {
    std::vector<Entry*> heads(num_buckets);
    for (int64_t b = 0; b < num_buckets; ++b) heads[b] = &entries[starts[b * tasks + task]];
    uint32_t rows[kRun];
    for_each_run(task, [&](const EdgeRun& run, const uint32_t* keys) {
      ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, rows);
      run.ForEach([&, shift](int64_t i, int64_t position) {
        *heads[keys[i] >> shift]++ = {keys[i], rows[i], static_cast<uint32_t>(position)};
      });
    });
  });

  EdgeGroups groups = {Buffer<int64_t>(num_groups + 1), Buffer<uint32_t>(num_edges),
                       Buffer<uint32_t>(num_edges)};
  groups.offsets[0] = 0;
  RunTasks(num_buckets, [&](int64_t bucket) {
    // Each group's cursor is its own end offset, which it reaches as the group fills.
    int64_t* cursors = groups.offsets.data() + 1;
    const int64_t first_key = bucket << shift;
    const int64_t last_key = std::min((bucket + 1) << shift, num_groups);
    const Entry* first = &entries[starts[bucket * tasks]];
    const Entry* last = &entries[starts[(bucket + 1) * tasks]];
    std::fill(cursors + first_key, cursors + last_key, 0);
    for (const Entry* entry = first; entry != last; ++entry) ++cursors[entry->key];
    int64_t offset = first - entries.data();
    for (int64_t key = first_key; key < last_key; ++key) {
      offset += std::exchange(cursors[key], offset);
    }
    for (const Entry* entry = first; entry != last; ++entry) {
      const int64_t slot = cursors[entry->key]++;
      groups.rows[slot] = entry->row;
      groups.positions[slot] = entry->position;
    }
  });
  return groups;
}

EdgeGroups GroupIndices(const Buffer<int64_t>& keys, int64_t num_groups, int shift) {
  const int64_t one_row[] = {0, keys.size()};
  const Csr entries = {"the indices", 1, num_groups, keys.size(), one_row};
  return GroupEdges(entries, num_groups, [&](const EdgeRun& run, uint32_t* out) {
    run.ForEach(
        [&, shift](int64_t i, int64_t at) { out[i] = static_cast<uint32_t>(keys[at] >> shift); });
  });
}

}  // namespace mxdgl::cpu
