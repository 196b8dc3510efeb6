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
  // Null means 1, which only max and min accept. An edge has one factor or, in an ungated sum of
  // copies of whole rows, one for each run.
  const void* factors;
  int64_t factors_per_edge;
  const void* divisors;  // One for each group of a sum, or null.
  const uint32_t* positions;
  const uint32_t* gate;  // GradientTerms::winners, or null.
  // What the next batch will be prepared from. Fetching it meanwhile hides its trip from memory.
  const int64_t* upcoming[2];
  bool streams;  // Results may bypass the cache. Their runs must be whole, aligned cache lines.
};

// The inputs of a softmax for a batch of edges: a row of lhs, or leaky_relu(lhs + rhs) if rhs has
// data. Only the data, rows and width of the sources count.
struct ScoreBatch {
  DType dtype;
  RowSource lhs;
  RowSource rhs;
  double negative_slope;
};

// c += a @ b, in the accumulator's type.
struct MatrixProduct {
  DType dtype;
  const void* a;  // Element (i, k) is at i * a_row_stride + k * a_depth_stride.
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const void* b;  // In panels of panel_bytes, each a row-major matrix of `depth` rows.
  void* c;        // Row-major, and as wide as all the panels.
  int64_t rows;   // A multiple of kProductRows.
  int64_t depth;
  int64_t num_panels;
  bool overwrites;  // Whether c starts from 0.
};

constexpr int kProductRows = 6;

struct VectorKernels {
  // Writes a row of run_length * num_runs results for each group. If `winners` is not null, a max
  // or min also writes there the position of the edge that gave each result.
  void (*reduce_groups)(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);

  // Takes each group as one edge, and writes factor * dot(lhs, rhs) for each of its runs.
  void (*dot_runs)(const EdgeBatch& batch, void* out);

  // Writes for each group a row of maxima, and then a row of sums of exp(score - maximum).
  void (*softmax_statistics)(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                             void* statistics);

  // Writes each edge's softmax, given the statistics of its group. `slopes`, unless null, receives
  // the derivatives of leaky_relu.
  void (*softmax_weights)(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                          const void* statistics, void* weights, void* slopes);

  void (*multiply)(const MatrixProduct& product);
  int panel_bytes;

  void (*narrow)(const float* values, int64_t count, Half* out);
  void (*widen)(const Half* values, int64_t count, float* out);
};

}  // namespace mxdgl::cpu
