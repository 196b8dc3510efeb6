#include "kernel/structure/cpu/degrees.h"

#include <algorithm>

#include "kernel/core/cpu/edge_reads.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/structure/degrees.h"

namespace mxdgl::cpu {
namespace {

struct ColumnCounts : Buffer<uint32_t> {};

// Each task has a histogram of its own. There are so few tasks that the histograms are smaller than
// the graph.
ColumnCounts CountColumns(const Csr& graph) {
  const int64_t size = graph.num_cols, num_edges = graph.num_edges;
  const int64_t tasks = std::clamp<int64_t>(num_edges / (size + 4 * kGrain), 1, NumThreads());
  ColumnCounts counts = {Buffer<uint32_t>(size)};
  const Buffer<uint32_t> others((tasks - 1) * size);
  RunTasks(tasks, [&](int64_t task) {
    uint32_t *own = task ? &others[(task - 1) * size] : counts.data(), columns[kRunLength];
    std::fill_n(own, size, 0);
    ForEachRunIn({num_edges * task / tasks, num_edges * (task + 1) / tasks},
                 [&](const EdgeRun& run) {
                   ReadColumns(graph, run, columns);
                   run.ForEach([&](int64_t i, int64_t) { ++own[columns[i]]; });
                 });
  });
  ParallelFor(size, 4 * kGrain / tasks, [&](int64_t begin, int64_t end) {
    for (int64_t task = 1; task < tasks; ++task) {
      for (int64_t i = begin; i < end; ++i) counts[i] += others[(task - 1) * size + i];
    }
  });
  return counts;
}

void Degrees(const Csr& graph, Target target, const Array* nodes, const Array& out) {
  CheckIndptrEnds(graph);
  const uint32_t* out_degrees = target == Target::kSource ? OutDegrees(graph) : nullptr;
  const int64_t limit = out_degrees ? graph.num_cols : graph.num_rows;
  const Buffer<int64_t> ids = nodes ? ReadIdsBelow(*nodes, out.rows(), limit) : Buffer<int64_t>();
  ParallelFor(out.rows(), 2 * kGrain, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const int64_t node = nodes ? ids[i] : i;
      out.As<int64_t>()[i] = out_degrees ? out_degrees[node] : CheckedRow(graph, node).size();
    }
  });
}

const OnCpu kDegrees(mxdgl::Degrees, Degrees);

}  // namespace

const uint32_t* OutDegrees(const Csr& graph) {
  CheckIndptr(graph);
  return graph.prepared->Get([&] { return CountColumns(graph); }).data();
}

}  // namespace mxdgl::cpu
