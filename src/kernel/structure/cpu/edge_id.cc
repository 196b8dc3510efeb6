// Rows may be unsorted, and proving that one is sorted costs as much as searching it. So queries
// are sorted by row, and each row is scanned once, against a hash table of the columns asked for.
// A kept graph sorts each long row once instead.
#include "kernel/structure/edge_id.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/row_tables.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/edge_groups.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kMaxQueries = 2048;  // In one scan.
constexpr int64_t kQueriesAhead = 8;
constexpr int64_t kLongRow = 4096;

struct Query {
  uint32_t row;
  uint32_t index;
  int64_t column;
  int64_t position;
};

// Takes O(queries) buckets: with fewer queries than rows, rows share a bucket, which is sorted.
Buffer<Query> SortByRow(const Buffer<int64_t>& rows, const Buffer<int64_t>& columns,
                        int64_t num_rows) {
  int shift = 0;
  while ((num_rows >> shift) > 2 * rows.size()) ++shift;
  const int64_t num_buckets = (num_rows >> shift) + 1;
  const EdgeGroups buckets = GroupIndices(rows, num_buckets, shift);

  Buffer<Query> queries(rows.size());
  const int64_t* offsets = buckets.offsets.data();
  ParallelForRows(offsets, num_buckets, kGrain, [&](int64_t first, int64_t last) {
    for (int64_t i = offsets[first]; i < offsets[last]; ++i) {
      const uint32_t index = buckets.positions[i];
      queries[i] = {static_cast<uint32_t>(rows[index]), index, columns[index], -1};
    }
    for (int64_t bucket = first; shift > 0 && bucket < last; ++bucket) {
      std::sort(&queries[offsets[bucket]], &queries[offsets[bucket + 1]],
                [](const Query& a, const Query& b) { return a.row < b.row; });
    }
  });
  return queries;
}

class RowScanner {
 public:
  // Finds the positions of up to kMaxQueries queries that share a row.
  void Answer(const Csr graph, Query* queries, int64_t count) {
    const RowSpan span = CheckedRow(graph, queries->row);
    for (int64_t i = 0; i < count; ++i) {
      next_[i] = std::exchange(Head(queries[i].column), i + 1);
    }
    int64_t num_open = count;
    for (int64_t position = span.begin; position < span.end && num_open > 0; ++position) {
      const int64_t column = CheckedColumn(graph, position);
      for (int link = Head(column); __builtin_expect(link != 0, 0); link = next_[link - 1]) {
        Query& query = queries[link - 1];
        if (query.column != column || query.position >= 0) continue;
        query.position = position;
        --num_open;
      }
    }
    for (int64_t i = 0; i < count; ++i) Head(queries[i].column) = 0;
  }

 private:
  static constexpr int kTableBits = 14;  // Sparse enough that most entries meet an empty chain.

  uint16_t& Head(int64_t column) {
    return heads_[static_cast<uint32_t>(column) * 0x9e3779b1u >> (32 - kTableBits)];
  }

  // Chains of queries, numbered from 1.
  std::array<uint16_t, 1 << kTableBits> heads_ = {};
  std::array<uint16_t, kMaxQueries> next_;
};

class SortedRow {
 public:
  SortedRow(const Csr& graph, RowSpan span) : entries_(span.size()) {
    for (int64_t at = span.begin; at < span.end; ++at) {
      entries_[at - span.begin] = Pair(CheckedColumn(graph, at), at);
    }
    std::sort(entries_.begin(), entries_.end());
  }

  void Answer(Query& query) const {
    if (query.column < 0 || query.column > kMaxLength) return;
    const auto found = std::lower_bound(entries_.begin(), entries_.end(), Pair(query.column, 0));
    if (found != entries_.end() && First(*found) == query.column) query.position = Second(*found);
  }

 private:
  std::vector<int64_t> entries_;
};

void FindPositions(const Csr& graph, RowTables<SortedRow>* sorted, Query* first, Query* last) {
  RowScanner scanner;
  for (Query* stop = first; first < last; first = stop) {
    for (; stop < last && stop->row == first->row && stop - first < kMaxQueries; ++stop) {
      if (last - stop <= 2 * kQueriesAhead) continue;
      __builtin_prefetch(graph.indptr + stop[2 * kQueriesAhead].row);
      const int64_t* ahead = graph.indices + CheckedRow(graph, stop[kQueriesAhead].row).begin;
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + 8);
    }
    if (const RowSpan span = CheckedRow(graph, first->row); sorted && span.size() >= kLongRow) {
      const SortedRow& row = sorted->Of(first->row, [&] { return SortedRow(graph, span); });
      std::for_each(first, stop, [&](Query& query) { row.Answer(query); });
    } else {
      scanner.Answer(graph, first, stop - first);
    }
  }
}

template <class T>
void WriteAnswers(const Csr& graph, const Query* query, const Query* last, bool as_ids,
                  const Array& out) {
  const T* values = static_cast<const T*>(graph.values);
  for (; query < last; ++query) {
    const int64_t position = query->position;
    if (as_ids) {
      out.As<int64_t>()[query->index] = position < 0 ? -1 : EdgeIdAt(graph, position);
    } else {
      out.As<T>()[query->index] = position < 0 ? Narrow<T>(-1) : values[position];
    }
  }
}

void EdgeId(const Csr& graph, const Array& rows, const Array& columns, bool as_ids,
            const Array& out) {
  CheckIndptrEnds(graph);
  const Buffer<int64_t> row_ids = ReadIdsBelow(rows, out.rows(), graph.num_rows);
  const Buffer<Query> queries = SortByRow(row_ids, ReadIds(columns, 0, out.rows()), graph.num_rows);
  const auto make = [&] { return RowTables<SortedRow>(graph.num_rows); };
  RowTables<SortedRow>* sorted = graph.prepared->is_kept() ? &graph.prepared->Get(make) : nullptr;
  ParallelFor(queries.size(), kMaxQueries, [&](int64_t begin, int64_t end) {
    FindPositions(graph, sorted, &queries[begin], &queries[end]);
    Dispatch(graph.dtype, [&](auto type) {
      WriteAnswers<decltype(type)>(graph, &queries[begin], &queries[end], as_ids, out);
    });
  });
}

const OnCpu kEdgeId(mxdgl::EdgeId, EdgeId);

}  // namespace
}  // namespace mxdgl::cpu
