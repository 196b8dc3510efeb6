// Bulk reads of edges' columns and ids. Ids are checked and narrowed to 32 bits here, a cache-sized
// run at a time, so the loops that use them need no checks and know a single index type.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {

// The edges at positions[begin, begin + count), or at begin, begin + 1... if `positions` is null.
struct EdgeRun {
  int64_t begin;
  int64_t count;
  const uint32_t* positions = nullptr;

  RowSpan span() const { return {begin, begin + count}; }

  // Calls visit(i, position) for each edge. `positions` is tested once, outside the loop.
  template <class Visit>
  void ForEach(Visit visit) const {
    const int64_t first = begin, size = count;
    if (positions) {
      const uint32_t* from = positions + first;
      for (int64_t i = 0; i < size; ++i) visit(i, from[i]);
    } else {
      for (int64_t i = 0; i < size; ++i) visit(i, first + i);
    }
  }
};

// The length of a run whose ids lie on the stack.
constexpr int64_t kRunLength = 1024;

template <class Visit>
void ForEachRunIn(RowSpan edges, Visit visit) {
  for (int64_t begin = edges.begin; begin < edges.end; begin += kRunLength) {
    visit(EdgeRun{begin, std::min(kRunLength, edges.end - begin)});
  }
}

template <class Visit>
void ParallelForRuns(int64_t num_edges, Visit visit) {
  ParallelFor(num_edges, 4 * kGrain,
              [&](int64_t i, int64_t end) { ForEachRunIn({i, end}, visit); });
}

// Two ids in one word, which sorts by the first.
inline int64_t Pair(int64_t first, int64_t second) { return first << 32 | second; }
inline int64_t First(int64_t pair) { return pair >> 32; }
inline int64_t Second(int64_t pair) { return pair & UINT32_MAX; }

void ReadPositions(const EdgeRun& run, uint32_t* out);

void ReadColumns(const Csr& graph, const EdgeRun& run, uint32_t* out);

// Fails unless each of the run's integers in `nodes` is in [0, limit).
void ReadNodes(const Array& nodes, int64_t limit, const EdgeRun& run, uint32_t* out);

// Fails unless each of the run's ids is a row of `edge_data`.
void ReadEdgeIds(const Csr& graph, const Array& edge_data, const EdgeRun& run, uint32_t* out);

// Multiplies each of the run's `factors` by its edge's stored weight.
template <class Acc>
void MultiplyByWeights(const Csr& graph, const EdgeRun& run, Acc* factors) {
  DispatchFloat(graph.dtype, [&](auto type) {
    const auto* weights = static_cast<const decltype(type)*>(graph.values);
    run.ForEach([&](int64_t i, int64_t position) {
      factors[i] *= static_cast<Acc>(Widen(weights[position]));
    });
  });
}

// The group that each of entries [begin, begin + count) lies in.
void ReadGroups(const int64_t* offsets, int64_t num_groups, int64_t begin, int64_t count,
                uint32_t* out);

// Whether every edge's id equals its position, and is a row of `edge_data`.
bool AreIdsPositions(const Csr& graph, const Array& edge_data);
bool AreIdsPositions(const Csr& graph, const Array& edge_data, RowSpan edges);

struct IdRange {
  int64_t least = INT64_MAX;
  int64_t most = -1;
};

// `most` is -1 if no id is larger.
IdRange RangeOfIds(const void* data, DType dtype, int64_t count);
IdRange RangeOfEdgeIds(const Csr& graph);

// Fails unless each edge id is a row of `edge_data`.
void CheckEdgeIds(const Csr& graph, const Array& edge_data);

enum class EdgeIds { kPositions, kDistinct, kRepeated };

// Checks that every edge id is a row of `edge_data`, and tells how the ids are laid out.
EdgeIds ClassifyEdgeIds(const Csr& graph, const Array& edge_data);

// ClassifyEdgeIds for a result with one row for each edge: kRepeated is an error.
EdgeIds DistinctEdgeIds(const Csr& graph, const Array& edge_data);

}  // namespace mxdgl::cpu
