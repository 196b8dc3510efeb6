#include "kernel/core/cpu/edge_reads.h"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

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

EdgeIds FindRepeats(const Csr& graph, const Array& edge_data) {
  // A byte per id, so that marking needs no read-modify-write.
  const Buffer<uint8_t> is_used(edge_data.rows());
  ZeroFill(is_used.data(), is_used.size());
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t ids[kRunLength];
    ReadEdgeIds(graph, edge_data, run, ids);
    run.ForEach(
        [&](int64_t i, int64_t) { __atomic_store_n(&is_used[ids[i]], 1, __ATOMIC_RELAXED); });
  });
  std::atomic<int64_t> num_used = 0;
  ParallelFor(is_used.size(), 16 * kGrain, [&](int64_t begin, int64_t end) {
    num_used += std::count(&is_used[begin], &is_used[end], 1);
  });
  return num_used == graph.num_edges ? EdgeIds::kDistinct : EdgeIds::kRepeated;
}

}  // namespace

void ReadPositions(const EdgeRun& run, uint32_t* out) {
  run.ForEach([&](int64_t i, int64_t position) { out[i] = static_cast<uint32_t>(position); });
}

void ReadColumns(const Csr& graph, const EdgeRun& run, uint32_t* out) {
  if (ReadBelow(graph.indices, graph.num_cols, run, out)) return;
  run.ForEach([&](int64_t, int64_t position) { CheckedColumn(graph, position); });
}

void ReadNodes(const Array& nodes, int64_t limit, const EdgeRun& run, uint32_t* out) {
  DispatchInteger(nodes.dtype, [&](auto type) {
    const auto* ids = nodes.As<decltype(type)>();
    if (ReadBelow(ids, limit, run, out)) return;
    run.ForEach([&](int64_t, int64_t i) {
      if (const int64_t id = ids[i]; id < 0 || id >= limit) FailIdRange(nodes, i, limit);
    });
  });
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
  if (graph.has_weights()) return edge_data.rows() == graph.num_edges;
  if (edge_data.rows() < graph.num_edges) return false;
  struct Answer {
    bool value;
  };
  const auto find_out = [&] {
    std::atomic<bool> are_positions = true;
    ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
      if (are_positions && !AreIdsPositions(graph, edge_data, run.span())) are_positions = false;
    });
    return Answer{are_positions};
  };
  return graph.prepared->Get(find_out).value;
}

IdRange RangeOfIds(const void* data, DType dtype, int64_t count) {
  IdRange whole;
  std::mutex mutex;
  ParallelFor(count, 8 * kGrain, [&](int64_t begin, int64_t end) {
    DispatchInteger(dtype, [&](auto type) {
      const auto* ids = static_cast<const decltype(type)*>(data);
      auto least = ids[begin], most = ids[begin];
      for (int64_t i = begin; i < end; ++i) {
        least = std::min(least, ids[i]), most = std::max(most, ids[i]);
      }
      const std::lock_guard lock(mutex);
      whole = {std::min<int64_t>(whole.least, least), std::max<int64_t>(whole.most, most)};
    });
  });
  return whole;
}

IdRange RangeOfEdgeIds(const Csr& graph) {
  if (graph.has_weights()) return {0, graph.num_edges - 1};
  return graph.prepared->Get(
      [&] { return RangeOfIds(graph.values, graph.dtype, graph.num_edges); });
}

void CheckEdgeIds(const Csr& graph, const Array& edge_data) {
  const IdRange range = RangeOfEdgeIds(graph);
  if (range.least >= 0 && range.most < edge_data.rows()) return;
  uint32_t ids[kRunLength];
  ForEachRunIn({0, graph.num_edges}, [&](auto run) { ReadEdgeIds(graph, edge_data, run, ids); });
}

EdgeIds ClassifyEdgeIds(const Csr& graph, const Array& edge_data) {
  if (AreIdsPositions(graph, edge_data)) return EdgeIds::kPositions;
  if (graph.has_weights()) FailEdgeCount(graph, edge_data);
  CheckEdgeIds(graph, edge_data);
  return graph.prepared->Get([&] { return FindRepeats(graph, edge_data); });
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
