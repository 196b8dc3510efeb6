// Bulk reads of edges' columns and ids. Ids are checked and narrowed to 32 bits here, a cache-sized
// run at a time, so the loops that use them need no checks and know a single index type.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/cpu/checked_csr.h"

namespace mxdgl::cpu {

// The edges at positions[begin, begin + count), or at begin, begin + 1... if `positions` is null.
struct EdgeRun {
  int64_t begin;
  int64_t count;
  const uint32_t* positions = nullptr;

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

void ReadPositions(const EdgeRun& run, uint32_t* out);

void ReadColumns(const Csr& graph, const EdgeRun& run, uint32_t* out);

// Fails unless each edge id is a row of `edge_data`.
void ReadEdgeIds(const Csr& graph, const Array& edge_data, const EdgeRun& run, uint32_t* out);

// The group that each of entries [begin, begin + count) lies in.
void ReadGroups(const int64_t* offsets, int64_t num_groups, int64_t begin, int64_t count,
                uint32_t* out);

// Whether every edge's id equals its position, and is a row of `edge_data`.
bool AreIdsPositions(const Csr& graph, const Array& edge_data);
bool AreIdsPositions(const Csr& graph, const Array& edge_data, RowSpan edges);

enum class EdgeIds { kPositions, kDistinct, kRepeated };

// Checks that every edge id is a row of `edge_data`, and tells how the ids are laid out.
EdgeIds ClassifyEdgeIds(const Csr& graph, const Array& edge_data);

// ClassifyEdgeIds for a result with one row for each edge: kRepeated is an error.
EdgeIds DistinctEdgeIds(const Csr& graph, const Array& edge_data);

}  // namespace mxdgl::cpu
