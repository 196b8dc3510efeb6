#include "kernel/core/cpu/edge_reads.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRun = 1024;

// Copies the run's values, and returns whether all are in [0, limit).
template <class T>
bool ReadBelow(const T* values, int64_t limit, const EdgeRun& run, uint32_t* out) {
  if constexpr (std::is_same_v<T, int64_t>) {
    if (!run.positions) return vector::NarrowIds(values + run.begin, run.count, limit, out);
  }
  bool are_below = true;
  run.ForEach([&](int64_t i, int64_t position) {
    const auto value = static_cast<uint64_t>(static_cast<int64_t>(values[position]));
    are_below &= value < static_cast<uint64_t>(limit);
    out[i] = static_cast<uint32_t>(value);
  });
  return are_below;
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
    if (limit != graph.num_edges) FailEdgeCount(graph, edge_data);
    return ReadPositions(run, out);
  }
  DispatchInteger(graph.dtype, [&](auto type) {
    const auto* ids = static_cast<const decltype(type)*>(graph.values);
    if (ReadBelow(ids, limit, run, out)) return;
    run.ForEach([&](int64_t, int64_t position) {
      const int64_t id = ids[position];
      if (id < 0 || id >= limit) FailEdgeId(graph, edge_data, position);
    });
  });
}

void ReadGroups(const int64_t* offsets, int64_t num_groups, int64_t begin, int64_t count,
                uint32_t* out) {
  int64_t group = std::upper_bound(offsets, offsets + num_groups, begin) - offsets - 1;
  for (int64_t done = 0; done < count; ++group) {
    const int64_t stop = std::min(offsets[group + 1] - begin, count);
    // Fixed-size writes avoid a mispredicted branch. The next group overwrites any excess.
    constexpr int64_t kStep = 16;
    for (; done < stop && done + kStep <= count; done += kStep)
      std::fill_n(out + done, kStep, group);
    for (; done < stop; ++done) out[done] = static_cast<uint32_t>(group);
    done = stop;
  }
}

bool AreIdsPositions(const Csr& graph, const Array& edge_data, RowSpan edges) {
  if (graph.has_weights()) return edge_data.rows() == graph.num_edges;
  if (edges.end > edge_data.rows()) return false;
  if (graph.dtype == DType::kInt64) {
    const int64_t* ids = static_cast<const int64_t*>(graph.values) + edges.begin;
    return vector::IsIota(ids, edges.size(), edges.begin);
  }
  return DispatchInteger(graph.dtype, [&](auto type) {
    const auto* ids = static_cast<const decltype(type)*>(graph.values);
    int64_t difference = 0;
    for (int64_t i = edges.begin; i < edges.end; ++i) difference |= ids[i] ^ i;
    return difference == 0;
  });
}

bool AreIdsPositions(const Csr& graph, const Array& edge_data) {
  std::atomic<bool> are_positions = true;
  ParallelFor(graph.num_edges, 4 * kGrain, [&](int64_t i, int64_t end) {
    for (; i < end && are_positions; i += kGrain) {
      if (!AreIdsPositions(graph, edge_data, {i, std::min(i + kGrain, end)})) are_positions = false;
    }
  });
  return are_positions;
}

EdgeIds ClassifyEdgeIds(const Csr& graph, const Array& edge_data) {
  if (AreIdsPositions(graph, edge_data)) return EdgeIds::kPositions;

  // A byte per id, so that marking needs no read-modify-write.
  const Buffer<uint8_t> is_used(edge_data.rows());
  ZeroFill(is_used.data(), is_used.size());
  ParallelFor(graph.num_edges, 4 * kGrain, [&](int64_t begin, int64_t end) {
    for (uint32_t ids[kRun]; begin < end; begin += kRun) {
      const int64_t count = std::min(kRun, end - begin);
      ReadEdgeIds(graph, edge_data, {begin, count}, ids);
      for (int64_t i = 0; i < count; ++i) __atomic_store_n(&is_used[ids[i]], 1, __ATOMIC_RELAXED);
    }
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
    if (is_used[id]) FailRepeatedEdgeId(graph, position);
    is_used[id] = true;
  }
}

}  // namespace mxdgl::cpu
