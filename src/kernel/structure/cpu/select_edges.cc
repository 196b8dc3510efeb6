// The rows are read twice, to count and to fill, so that no list of edges is held beside the
// result.
#include "kernel/structure/select_edges.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRowsAhead = 8;

class Selector {
 public:
  Selector(const Csr& graph, const EdgeFilter& filter)
      : graph_(graph), removes_loops_(filter.removes_loops), num_rows_(graph.num_rows) {
    if (const Array* nodes = filter.dst_nodes) {
      rows_ = ReadIdsBelow(*nodes, num_rows_ = nodes->rows(), graph.num_rows);
      if (nodes->data != filter.src_nodes->data) {
        IdMap::OfDistinct(rows_, graph.num_rows, nodes->name);
      }
    }
    if (const Array* nodes = filter.src_nodes) {
      columns_ = IdMap::OfDistinct(ReadIdsBelow(*nodes, nodes->rows(), graph.num_cols),
                                   graph.num_cols, nodes->name);
    }
    if (const Array* ids = filter.removed) {
      const int64_t limit = std::min(NextEdgeId(graph), kMaxLength);
      removed_.emplace(ReadIdsBelow(*ids, ids->rows(), limit), limit);
    }
  }

  int64_t num_rows() const { return num_rows_; }

  // Calls visit(i, span, keeps) for each new row. keeps(position) tests one of its edges.
  template <class Visit>
  void ForEachRow(Visit visit) const {
    const int64_t degree = graph_.num_edges / std::max<int64_t>(graph_.num_rows, 1);
    ParallelFor(num_rows_, kGrain / (4 + degree), [&](int64_t i, int64_t end) {
      for (; i < end; ++i) {
        const int64_t ahead = OldRow(std::min(i + kRowsAhead, end - 1)), row = OldRow(i);
        __builtin_prefetch(graph_.indices + CheckedRow(graph_, ahead).begin);
        visit(i, CheckedRow(graph_, row), [&](int64_t position) {
          const int64_t column = CheckedColumn(graph_, position);
          bool keeps = !(removes_loops_ && column == row);
          if (columns_) keeps &= columns_->Find(column) != IdMap::kAbsent;
          if (removed_) keeps &= !removed_->Has(EdgeIdAt(graph_, position));
          return keeps;
        });
      }
    });
  }

  int64_t NewColumn(int64_t position) const {
    return columns_ ? columns_->Find(graph_.indices[position]) : graph_.indices[position];
  }

 private:
  // A bit for each edge id, so that tests at random ids stay in the cache.
  class IdSet {
   public:
    IdSet(const Buffer<int64_t>& ids, int64_t limit) : has_(limit) {
      for (const int64_t id : ids) has_[id] = true;
    }
    bool Has(uint64_t id) const { return id < has_.size() && has_[id]; }

   private:
    std::vector<bool> has_;
  };

  int64_t OldRow(int64_t i) const { return columns_ ? rows_[i] : i; }

  const Csr& graph_;
  const bool removes_loops_;
  int64_t num_rows_;
  Buffer<int64_t> rows_;
  std::optional<IdMap> columns_;
  std::optional<IdSet> removed_;
};

void SelectEdges(const Csr& graph, const EdgeFilter& filter, const CsrAllocator& allocate,
                 const CsrAllocator& mapping) {
  CheckIndptrEnds(graph);
  const Selector selector(graph, filter);
  const Buffer<int64_t> offsets(selector.num_rows() + 1);
  selector.ForEachRow([&](int64_t i, RowSpan span, auto keeps) {
    int64_t count = 0;
    for (int64_t position = span.begin; position < span.end; ++position) count += keeps(position);
    offsets[i] = count;
  });

  const int64_t num_edges = CountsToOffsets(offsets.data(), selector.num_rows());
  const CsrBuffers out = allocate(num_edges);
  std::copy(offsets.begin(), offsets.end(), out.indptr);
  int64_t* const positions = out.indices;
  selector.ForEachRow([&](int64_t i, RowSpan span, auto keeps) {
    // Branchless, since the test is unpredictable: each edge is written, and then kept or not.
    for (int64_t slot = offsets[i], end = offsets[i + 1]; slot < end; ++span.begin) {
      positions[slot] = span.begin;
      slot += keeps(span.begin);
    }
  });

  const bool keeps_order = !graph.has_weights() && !filter.dst_nodes;
  int64_t *const old_ids = AllocateList(mapping, num_edges), *const ids =
                                                                 static_cast<int64_t*>(out.values);
  ParallelFor(num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; old_ids && !keeps_order && i < end; ++i) {
      old_ids[i] = EdgeIdAt(graph, positions[i]);
    }
    Dispatch(graph.dtype, [&](auto type) {
      using T = decltype(type);
      const T* values = static_cast<const T*>(graph.values);
      for (int64_t i = begin; i < end; ++i) {
        if constexpr (std::is_integral_v<T>) {
          ids[i] = keeps_order ? values[positions[i]] : i;
        } else {
          static_cast<T*>(out.values)[i] = values[positions[i]];
        }
        out.indices[i] = selector.NewColumn(positions[i]);
      }
    });
  });
  if (keeps_order) RankIds(ids, num_edges, old_ids);
}

const OnCpu kSelectEdges(mxdgl::SelectEdges, SelectEdges);

}  // namespace
}  // namespace mxdgl::cpu
