// For kernels that give edges new ids.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"

namespace mxdgl::cpu {

// One more than the largest edge id, or 0: the first id that a further edge can take.
int64_t NextEdgeId(const Csr& graph);

// Writes the ids of the edges at `positions`, plus `shift`.
void CopyEdgeIds(const Csr& graph, RowSpan positions, int64_t shift, int64_t* out);

// Replaces each id by its rank, where equal ids rank in their order. `sorted`, unless null,
// receives the old ids by rank.
void RankIds(int64_t* ids, int64_t count, int64_t* sorted);

// Only a sparse output may have a length that the data decides, so a list of ids is the columns of
// a CSR with one row and int8 values. This returns where to write them, or null if nobody wants
// them.
int64_t* AllocateList(const CsrAllocator& allocate, int64_t count);

}  // namespace mxdgl::cpu
