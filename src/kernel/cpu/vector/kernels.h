// The entry points of the vector code. Every source file in this folder is compiled once for each
// instruction set, into a namespace of that name.
//
// Those units must share no inline function with the rest of the library, the standard library's
// included, or the linker may hand their AVX copy to everyone. Hence the plain structs.
#pragma once

#include <cstdint>

#include "kernel/dtype.h"
#include "kernel/message.h"

namespace mxdgl::cpu {

constexpr int kCacheLine = 64;

// How many edges ahead rows are prefetched. Index arrays are readable this far past their end.
constexpr int kLookahead = 32;

// An operand as a batch of edges sees it. The last three fields are a BroadcastPlan's.
struct RowSource {
  const void* data;
  const uint32_t* rows;  // One for each edge.
  int64_t width;
  bool steps;
  const int64_t* run_starts;
};

// Some hundreds of consecutive edges in groups. Factors, divisors and results have the
// accumulator's type.
struct EdgeBatch {
  DType dtype;
  BinaryOp op;
  RowSource lhs;
  RowSource rhs;
  int64_t run_length;
  int64_t num_runs;

  int num_groups;
  const uint32_t* offsets;  // Group i is edges [offsets[i], offsets[i + 1]).
  const void* factors;      // One for each edge. Null means 1, which only max and min accept.
  const void* divisors;     // One for each group of a sum, or null.
  const uint32_t* positions;
  const uint32_t* gate;  // GradientTerms::winners, or null.
  // What the next batch will be prepared from. Fetching it meanwhile hides its trip from memory.
  const int64_t* upcoming[2];
  bool streams;  // Results may bypass the cache. Their runs must be whole, aligned cache lines.
};

struct VectorKernels {
  // Writes a row of run_length * num_runs results for each group. If `winners` is not null, a max
  // or min also writes there the position of the edge that gave each result.
  void (*reduce_groups)(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);

  // Takes each group as one edge, and writes factor * dot(lhs, rhs) for each of its runs.
  void (*dot_runs)(const EdgeBatch& batch, void* out);

  void (*narrow)(const float* values, int64_t count, Half* out);
};

}  // namespace mxdgl::cpu
