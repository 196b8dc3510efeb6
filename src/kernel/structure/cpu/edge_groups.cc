#include "kernel/structure/cpu/edge_groups.h"

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

struct Entry {
  uint32_t key;
  uint32_t row;
  uint32_t position;
};

}  // namespace

EdgeGroups GroupEdges(const Csr& graph, int64_t num_groups, const KeyReader& read_keys) {
  const Buckets buckets(graph.num_edges, num_groups, read_keys);
  const Buffer<Entry> entries(graph.num_edges);
  buckets.Scatter([&](const EdgeRun& run, const uint32_t* keys, const uint32_t* slots) {
    uint32_t rows[kRunLength];
    ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, rows);
    run.ForEach([&](int64_t i, int64_t position) {
      entries[slots[i]] = {keys[i], rows[i], static_cast<uint32_t>(position)};
    });
  });

  EdgeGroups groups = {Buffer<int64_t>(num_groups + 1), Buffer<uint32_t>(graph.num_edges),
                       Buffer<uint32_t>(graph.num_edges)};
  groups.offsets[0] = 0;
  RunTasks(buckets.size(), [&](int64_t bucket) {
    const Entry* own = entries.data() + buckets.Slots(bucket).begin;
    buckets.Sort(
        bucket, groups.offsets.data(), [&](int64_t j) { return own[j].key; },
        [&](int64_t j, int64_t slot) {
          groups.rows[slot] = own[j].row;
          groups.positions[slot] = own[j].position;
        });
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

EdgeGroups GroupByColumn(const Csr& graph) {
  return GroupEdges(graph, graph.num_cols,
                    [&](const EdgeRun& run, uint32_t* keys) { ReadColumns(graph, run, keys); });
}

}  // namespace mxdgl::cpu
