// The entry points of the vector code. Every source file in this folder is compiled once for each
// instruction set, into a namespace of that name.
//
// Those units must share no inline function with the rest of the library, the standard library's
// included, or the linker may hand their AVX copy to everyone. Hence the plain structs.
#pragma once

#include <cstdint>

#include "kernel/activation.h"
#include "kernel/dtype.h"
#include "kernel/loss.h"
#include "kernel/message.h"
#include "kernel/metric.h"

namespace mxdgl::cpu {

constexpr int kCacheLine = 64;

// The most edges, and the most groups, in a batch. Changing it changes how hubs are rounded.
constexpr int kBatchSize = 1024;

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
  int64_t out_stride;  // From one group's results to the next's.

  int num_groups;
  const uint32_t* offsets;  // Group i is edges [offsets[i], offsets[i + 1]).
  bool is_each_alone;       // Whether it is known that group i is edge i.
  // Null means 1, which a sum does not accept. An edge has one factor or, in an ungated sum of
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

// What the backward pass of attention needs of a destination, with one value for each head in each
// field. Lying together, they cost an edge one trip to memory.
enum RecordField { kRecordScore, kRecordMaximum, kRecordSum, kRecordOutDot, kRecordFields };

// A batch of the backward pass of attention. All values have the accumulator's type.
struct AttentionBatch {
  int num_edges;
  const uint32_t* destinations;
  const uint32_t* positions;
  const void* records;    // For each destination of the graph.
  const void* dots;       // For each edge and head: the result's gradient times the features.
  const void* kept;       // Likewise: the dropout factor.
  void* weights;          // Likewise: receives the attention weight, after dropout.
  void* score_gradients;  // For each position of the graph and each head.
};

// Two inputs and an output, of `count` elements each.
struct Elements {
  DType dtype;
  Activation activation;
  const void* a;
  const void* b;
  int64_t count;
  void* out;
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

// Every row of a with every row of b, in the accumulator's type `dtype`. A row is two halves, each
// of whole vectors.
struct Pairs {
  DType dtype;
  Metric metric;
  const void* a;
  const void* b;
  int64_t a_rows;
  int64_t b_rows;
  int64_t half;
};

// For some columns of each half. A pair's weight is its gradient, over its distance for kL2.
struct PairGradients {
  const void* weights;
  void* a;
  void* b;
  int64_t first_column;
  int64_t last_column;
};

// Scores in the accumulator's type `dtype`. The negatives fill whole vectors.
struct RankedRow {
  DType dtype;
  void* positive;
  void* negatives;
  int64_t count;
  double upstream;
};

struct VectorKernels {
  // Writes a row of run_length * num_runs results for each group. If `winners` is not null, a max
  // or min also writes there the position of the edge that gave each result.
  void (*reduce_groups)(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);

  // Takes each group as one edge, and writes factor * dot(lhs, rhs) for each of its runs.
  void (*dot_runs)(const EdgeBatch& batch, void* out);

  // Writes for each group a row of maxima, and then a row of sums of exp(score - maximum).
  // `weights`, unless null, receives each edge's softmax.
  void (*softmax_statistics)(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                             void* statistics, void* weights);

  // Writes each edge's softmax, given the statistics of its group.
  void (*softmax_weights)(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                          const void* statistics, void* weights);

  // The scores' lhs belongs to sources. What belongs to destinations comes from the records.
  void (*attention_gradients)(const ScoreBatch& scores, const AttentionBatch& batch);

  // Writes activation(a + b).
  void (*activate)(const Elements& elements);

  // Takes a as that result and b as its gradient, and writes the sum's.
  void (*activation_gradient)(const Elements& elements);

  void (*multiply)(const MatrixProduct& product);
  int panel_bytes;

  void (*narrow)(const float* values, int64_t count, Half* out);
  void (*widen)(const Half* values, int64_t count, float* out);

  // Copies the ids, and returns whether all are in [0, limit).
  bool (*narrow_ids)(const int64_t* ids, int64_t count, int64_t limit, uint32_t* out);

  // Whether the ids are first, first + 1, first + 2...
  bool (*counts_from)(const int64_t* ids, int64_t count, int64_t first);

  // Writes a row for each row of a. kL2 gives the square.
  void (*measure_pairs)(const Pairs& pairs, void* out);
  void (*differentiate_pairs)(const Pairs& pairs, const PairGradients& gradients);

  // Returns the loss, and replaces the scores by their gradients.
  double (*rank_row)(const Loss& loss, const RankedRow& row);

  int vector_bytes;
};

}  // namespace mxdgl::cpu
