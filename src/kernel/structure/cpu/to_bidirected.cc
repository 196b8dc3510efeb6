// A row of the result merges the graph's row, sorted, with the transpose's, which already is.
#include "kernel/structure/to_bidirected.h"

#include <algorithm>
#include <numeric>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/edge_groups.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

class RowMerger {
 public:
  explicit RowMerger(const Csr& graph)
      : graph_(graph), transpose_(GroupByColumn(graph)), sorted_(graph.num_edges) {
    ParallelForRows(graph.indptr, graph.num_rows, kGrain, [&](int64_t row, int64_t end) {
      for (; row < end; ++row) {
        uint32_t *first = sorted_.data() + graph.indptr[row],
                 *last = sorted_.data() + graph.indptr[row + 1];
        std::iota(first, last, graph.indptr[row]);
        std::sort(first, last, [columns = graph.indices](uint32_t a, uint32_t b) {
          return Pair(columns[a], a) < Pair(columns[b], b);
        });
      }
    });
  }

  // Calls visit(column, first, last) with the positions of the edges that each column stands for.
  template <class Visit>
  void ForEachColumn(int64_t row, Visit visit) const {
    const uint32_t *own = sorted_.data() + graph_.indptr[row],
                   *own_end = sorted_.data() + graph_.indptr[row + 1];
    int64_t reversed = transpose_.offsets[row];
    const int64_t reversed_end = transpose_.offsets[row + 1];
    while (own < own_end || reversed < reversed_end) {
      const int64_t column = std::min<int64_t>(
          own < own_end ? graph_.indices[*own] : kMaxLength,
          reversed < reversed_end ? int64_t{transpose_.rows[reversed]} : kMaxLength);
      const uint32_t *own_first = own, *reversed_first = transpose_.positions.data() + reversed;
      while (own < own_end && graph_.indices[*own] == column) ++own;
      while (reversed < reversed_end && transpose_.rows[reversed] == column) ++reversed;
      own > own_first ? visit(column, own_first, own)
                      : visit(column, reversed_first, transpose_.positions.data() + reversed);
    }
  }

 private:
  const Csr& graph_;
  const EdgeGroups transpose_;
  const Buffer<uint32_t> sorted_;  // Each row's positions, by column.
};

void WriteValue(const Csr& graph, const uint32_t* first, const uint32_t* last, void* values,
                int64_t slot) {
  if (!graph.has_weights()) return void(static_cast<int64_t*>(values)[slot] = slot);
  DispatchFloat(graph.dtype, [&](auto type) {
    using T = decltype(type);
    double sum = 0;
    for (; first < last; ++first) sum += Widen(static_cast<const T*>(graph.values)[*first]);
    static_cast<T*>(values)[slot] = Narrow<T>(sum);
  });
}

int64_t LeastId(const Csr& graph, const uint32_t* first, const uint32_t* last) {
  int64_t least = INT64_MAX;
  for (; first < last; ++first) least = std::min(least, EdgeIdAt(graph, *first));
  return least;
}

void ToBidirected(const Csr& graph, const CsrAllocator& allocate, const CsrAllocator& mapping) {
  CheckIndptr(graph);
  const RowMerger merger(graph);
  const Buffer<int64_t> offsets(graph.num_rows + 1);
  ParallelForRows(graph.indptr, graph.num_rows, kGrain, [&](int64_t row, int64_t end) {
    for (; row < end; ++row) {
      int64_t count = 0;
      merger.ForEachColumn(row, [&](auto...) { ++count; });
      offsets[row] = count;
    }
  });

  const int64_t num_edges = CountsToOffsets(offsets.data(), graph.num_rows);
  const CsrBuffers out = allocate(num_edges);
  int64_t* const old_ids = AllocateList(mapping, num_edges);
  std::copy(offsets.begin(), offsets.end(), out.indptr);
  ParallelForRows(out.indptr, graph.num_rows, kGrain, [&](int64_t row, int64_t end) {
    for (int64_t slot = offsets[row]; row < end; ++row) {
      merger.ForEachColumn(row, [&](int64_t column, const uint32_t* first, const uint32_t* last) {
        if (old_ids) old_ids[slot] = LeastId(graph, first, last);
        WriteValue(graph, first, last, out.values, slot);
        out.indices[slot++] = column;
      });
    }
  });
}

const OnCpu kToBidirected(mxdgl::ToBidirected, ToBidirected);

}  // namespace
}  // namespace mxdgl::cpu
