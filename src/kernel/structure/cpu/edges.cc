#include "kernel/structure/edges.h"

#include <algorithm>
#include <numeric>
#include <type_traits>
#include <utility>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_reads.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kAhead = 32;

int64_t CountIds(const Csr& graph) {
  CheckIndptr(graph);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t columns[kRunLength];
    ReadColumns(graph, run, columns);
  });
  return NextEdgeId(graph);
}

// Each edge's row and column, by its id. It is empty unless the ids are each of 0 to E - 1 once.
struct EndsById {
  Buffer<uint64_t> ends;
};

EndsById SortEnds(const Csr& graph) {
  const IdRange range = RangeOfEdgeIds(graph);
  if (range.least != 0 || range.most != graph.num_edges - 1) return {};
  Buffer<uint64_t> ends(graph.num_edges);
  FillBytes(ends.data(), ends.size() * sizeof(uint64_t), 0xff);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t rows[kRunLength], columns[kRunLength];
    int64_t ids[kRunLength];
    ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, rows);
    ReadColumns(graph, run, columns);
    CopyEdgeIds(graph, run.span(), 0, ids);
    run.ForEach([&](int64_t i, int64_t) {
      __builtin_prefetch(&ends[ids[std::min<int64_t>(i + kAhead, run.count - 1)]], 1);
      __atomic_store_n(&ends[ids[i]], Pair(rows[i], columns[i]), __ATOMIC_RELAXED);
    });
  });
  // An id that repeats leaves another one out.
  if (std::find(ends.begin(), ends.end(), UINT64_MAX) != ends.end()) return {};
  return {std::move(ends)};
}

// Null if the table would not be used again, or cannot hold the graph's ids.
const uint64_t* KeptEnds(const Csr& graph) {
  if (!graph.prepared->is_kept()) return nullptr;
  const Buffer<uint64_t>& ends = graph.prepared->Get([&] { return SortEnds(graph); }).ends;
  return ends.size() ? ends.data() : nullptr;
}

void ListEdges(const Csr& graph, const Array& src, const Array& dst, const Array* ids) {
  CheckIndptr(graph);
  if (const uint64_t* kept = KeptEnds(graph)) {
    return ParallelFor(graph.num_edges, kGrain, [&](int64_t i, int64_t end) {
      if (ids) std::iota(ids->As<int64_t>() + i, ids->As<int64_t>() + end, i);
      std::transform(kept + i, kept + end, dst.As<int64_t>() + i, First);
      std::transform(kept + i, kept + end, src.As<int64_t>() + i, Second);
    });
  }
  // The results first hold each position's rank, and each rank's two ends. So an edge costs one
  // write at a random place, and no working memory.
  int64_t *const ranks = dst.As<int64_t>(), *const ends = src.As<int64_t>();
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    CopyEdgeIds(graph, run.span(), 0, ranks + run.begin);
  });
  RankIds(ranks, graph.num_edges, ids ? ids->As<int64_t>() : nullptr);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t rows[kRunLength], columns[kRunLength];
    ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, rows);
    ReadColumns(graph, run, columns);
    run.ForEach([&](int64_t i, int64_t position) {
      __builtin_prefetch(ends + ranks[std::min(position + kAhead, graph.num_edges - 1)], 1);
      ends[ranks[position]] = Pair(rows[i], columns[i]);
    });
  });
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    run.ForEach([&](int64_t, int64_t i) { ranks[i] = First(ends[i]), ends[i] = Second(ends[i]); });
  });
}

void LookUpEdges(const Csr& graph, const uint64_t* ends, const Buffer<int64_t>& wanted,
                 const Array& src, const Array& dst, const Array& values) {
  int64_t *const sources = src.As<int64_t>(), *const destinations = dst.As<int64_t>();
  ParallelFor(wanted.size(), kGrain / 4, [&](int64_t begin, int64_t end) {
    Dispatch(graph.dtype, [&](auto type) {
      using T = decltype(type);
      T* const out = values.As<T>();
      for (int64_t i = begin; i < end; ++i) {
        __builtin_prefetch(ends + wanted[std::min(i + kAhead, end - 1)]);
        const int64_t id = wanted[i];
        sources[i] = Second(ends[id]), destinations[i] = First(ends[id]);
        if constexpr (std::is_integral_v<T>) {
          out[i] = id;
        } else {
          out[i] = static_cast<const T*>(graph.values)[id];
        }
      }
    });
  });
}

void FindEdges(const Csr& graph, const Array& ids, const Array& src, const Array& dst,
               const Array& values) {
  CheckIndptr(graph);
  const int64_t limit = std::min(NextEdgeId(graph), kMaxLength);
  const Buffer<int64_t> wanted = ReadIdsBelow(ids, ids.rows(), limit);
  if (const uint64_t* kept = KeptEnds(graph)) {
    return LookUpEdges(graph, kept, wanted, src, dst, values);
  }

  const IdMap places = IdMap::OfFirst(wanted, limit);
  const Buffer<uint64_t> found(wanted.size());  // A position and a row.
  FillBytes(found.data(), found.size() * sizeof(uint64_t), 0xff);
  ParallelForRuns(graph.num_edges, [&](const EdgeRun& run) {
    uint32_t rows[kRunLength];
    int64_t own_ids[kRunLength];
    ReadGroups(graph.indptr, graph.num_rows, run.begin, run.count, rows);
    CopyEdgeIds(graph, run.span(), 0, own_ids);
    run.ForEach([&](int64_t i, int64_t position) {
      const int32_t place = places.FindAny(own_ids[i]);
      if (place != IdMap::kAbsent) AtomicMin<uint64_t>(found[place], Pair(position, rows[i]));
    });
  });

  ParallelFor(wanted.size(), kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const uint64_t edge = found[places.Find(wanted[i])];
      if (edge == UINT64_MAX) Fail(graph.name, " has no edge with the id ", wanted[i]);
      src.As<int64_t>()[i] = CheckedColumn(graph, First(edge));
      dst.As<int64_t>()[i] = Second(edge);
      Dispatch(graph.dtype, [&](auto type) {
        using T = decltype(type);
        values.As<T>()[i] = static_cast<const T*>(graph.values)[First(edge)];
      });
    }
  });
}

const OnCpu kCountIds(mxdgl::CountIds, CountIds);
const OnCpu kListEdges(mxdgl::ListEdges, ListEdges);
const OnCpu kFindEdges(mxdgl::FindEdges, FindEdges);

}  // namespace
}  // namespace mxdgl::cpu
