#include "kernel/cpu/edge_reads.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "kernel/cpu/buffer.h"
#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/threads.h"
#include "kernel/error.h"

namespace mxdgl::cpu {
namespace {

// Copies the run's values, and returns whether all are in [0, limit). The range test is a sign
// bit, which vectorises on any instruction set.
template <class T>
bool ReadBelow(const T* values, int64_t limit, const EdgeRun& run, uint32_t* out) {
  uint64_t signs = 0;
  run.ForEach([&](int64_t i, int64_t position) {
    const auto value = static_cast<uint64_t>(static_cast<int64_t>(values[position]));
    signs |= value | (static_cast<uint64_t>(limit - 1) - value);
    out[i] = static_cast<uint32_t>(value);
  });
  return signs >> 63 == 0;
}

// Calls visit(first position, count, ids) over all edges, in parallel.
template <class Visit>
void VisitEdgeIds(const Csr& graph, const Array& edge_data, Visit visit) {
  constexpr int64_t kRun = 1024;
  ParallelFor(graph.num_edges, 4 * kGrain, [&](int64_t begin, int64_t end) {
    uint32_t ids[kRun];
    for (; begin < end; begin += kRun) {
      const int64_t count = std::min(kRun, end - begin);
      ReadEdgeIds(graph, edge_data, {begin, count}, ids);
      if (!visit(begin, count, ids)) return;
    }
  });
}

}  // namespace

void ReadPositions(const EdgeRun& run, uint32_t* out) {
  run.ForEach([&](int64_t i, int64_t position) { out[i] = static_cast<uint32_t>(position); });
}

void ReadColumns(const Csr& graph, const EdgeRun& run, uint32_t* out) {
  if (ReadBelow(graph.indices, graph.num_cols, run, out)) return;
  run.ForEach([&](int64_t, int64_t position) { CheckedColumn(graph, position); });
}

void ReadEdgeIds(const Csr& graph, const Array& edge_data, const EdgeRun& run, uint32_t* out) {
  const int64_t limit = edge_data.rows();
  if (graph.has_weights()) {
    if (limit != graph.num_edges) {
      Fail(edge_data.name, " must have one row for each of the ", graph.num_edges, " edges of ",
           graph.name, ", got ", limit);
    }
    return ReadPositions(run, out);
  }
  DispatchInteger(graph.dtype, [&](auto type) {
    const auto* ids = static_cast<const decltype(type)*>(graph.values);
    if (ReadBelow(ids, limit, run, out)) return;
    run.ForEach([&](int64_t, int64_t position) {
      const int64_t id = ids[position];
      if (id < 0 || id >= limit) {
        Fail("edge ids of ", graph.name, " must be rows of ", edge_data.name, ", in [0, ", limit,
             "), got ", id);
      }
    });
  });
}

void ReadGroups(const int64_t* offsets, int64_t num_groups, int64_t begin, int64_t count,
                uint32_t* out) {
  int64_t group = std::upper_bound(offsets, offsets + num_groups, begin) - offsets - 1;
  for (int64_t done = 0; done < count; ++group) {
    const int64_t stop = std::min(offsets[group + 1] - begin, count);
    std::fill(out + done, out + stop, static_cast<uint32_t>(group));
    done = stop;
  }
}

EdgeIds ClassifyEdgeIds(const Csr& graph, const Array& edge_data) {
  std::atomic<bool> are_positions = true;
  VisitEdgeIds(graph, edge_data, [&](int64_t first, int64_t count, const uint32_t* ids) {
    uint32_t difference = 0;
    for (int64_t i = 0; i < count; ++i) difference |= ids[i] ^ static_cast<uint32_t>(first + i);
    if (difference != 0) are_positions = false;
    return difference == 0;
  });
  if (are_positions) return EdgeIds::kPositions;

  // A byte per id, so that marking needs no read-modify-write.
  const Buffer<uint8_t> is_used(edge_data.rows());
  ZeroFill(is_used.data(), is_used.size());
  VisitEdgeIds(graph, edge_data, [&](int64_t, int64_t count, const uint32_t* ids) {
    for (int64_t i = 0; i < count; ++i) __atomic_store_n(&is_used[ids[i]], 1, __ATOMIC_RELAXED);
    return true;
  });
  std::atomic<int64_t> num_used = 0;
  ParallelFor(is_used.size(), 16 * kGrain, [&](int64_t begin, int64_t end) {
    num_used += std::count(&is_used[begin], &is_used[end], 1);
  });
  return num_used == graph.num_edges ? EdgeIds::kDistinct : EdgeIds::kRepeated;
}

EdgeIds DistinctEdgeIds(const Csr& graph, const Array& edge_data) {
  const EdgeIds ids = ClassifyEdgeIds(graph, edge_data);
  if (ids != EdgeIds::kRepeated) return ids;
  std::vector<bool> is_used(edge_data.rows());
  for (int64_t position = 0;; ++position) {
    uint32_t id;
    ReadEdgeIds(graph, edge_data, {position, 1}, &id);
    if (is_used[id]) Fail("edge ids of ", graph.name, " must be distinct, got ", id, " twice");
    is_used[id] = true;
  }
}

}  // namespace mxdgl::cpu
