// The parent's rows are read once: each task keeps the edges it finds until their total is known.
#include "kernel/structure/subgraph.h"

#include <algorithm>
#include <tuple>
#include <vector>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/selection.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRowsPerTask = 512;
constexpr int64_t kRowsAhead = 8;

// Appends the edges of rows[begin, end) that stay inside the subgraph, and counts them per row.
std::vector<SelectedEdge> SelectEdges(const Csr& graph, const Buffer<int64_t>& rows,
                                      const IdMap& local_ids, int64_t begin, int64_t end,
                                      int64_t* counts) {
  std::vector<RowSpan> spans(end - begin);
  for (int64_t i = begin; i < end; ++i) spans[i - begin] = CheckedRow(graph, rows[i]);

  std::vector<SelectedEdge> edges;
  size_t size = 0;
  for (int64_t i = begin; i < end; ++i) {
    if (i + kRowsAhead < end) {
      const int64_t* ahead = graph.indices + spans[i + kRowsAhead - begin].begin;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + 8);
    }
    const RowSpan span = spans[i - begin];
    if (edges.size() < size + span.size()) edges.resize(2 * size + span.size());
    const size_t row_start = size;
    for (int64_t position = span.begin; position < span.end; ++position) {
      // Branchless, since the test is unpredictable: each edge is written, and then kept or not.
      const int32_t column = local_ids.Find(CheckedColumn(graph, position));
      edges[size] = {static_cast<uint32_t>(column), static_cast<uint32_t>(position)};
      size += column != IdMap::kAbsent;
    }
    std::sort(edges.begin() + row_start, edges.begin() + size, [](auto a, auto b) {
      return std::tie(a.column, a.position) < std::tie(b.column, b.position);
    });
    counts[i] = size - row_start;
  }
  edges.resize(size);
  return edges;
}

void Subgraph(const Csr& graph, const Array& vertices, const CsrAllocator& subgraph,
              const CsrAllocator& mapping) {
  CheckIndptrEnds(graph);
  const int64_t size = vertices.rows();
  const Buffer<int64_t> rows = ReadIdsBelow(vertices, size, graph.num_rows);
  const IdMap local_ids =
      IdMap::OfDistinct(rows, std::max(graph.num_rows, graph.num_cols), vertices.name);

  Selection selection;
  selection.indptr = Buffer<int64_t>(size + 1);
  const int64_t tasks = CountTasks(size, kRowsPerTask);
  const auto first_row = [&](int64_t task) { return size * task / tasks; };
  std::vector<std::vector<SelectedEdge>> found(tasks);
  RunTasks(tasks, [&](int64_t i) {
    found[i] = SelectEdges(graph, rows, local_ids, first_row(i), first_row(i + 1),
                           selection.indptr.data());
  });
  selection.edges = Buffer<SelectedEdge>(CountsToOffsets(selection.indptr.data(), size));
  RunTasks(tasks, [&](int64_t i) {
    std::copy(found[i].begin(), found[i].end(), &selection.edges[selection.indptr[first_row(i)]]);
  });

  WriteWithNewIds(selection, subgraph);
  if (mapping) WriteWithParentValues(selection, graph, mapping);
}

const OnCpu kSubgraph(mxdgl::Subgraph, Subgraph);

}  // namespace
}  // namespace mxdgl::cpu
