// The entry points of the vector code for message passing.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/dtype.h"
#include "kernel/message/message.h"

namespace mxdgl::cpu {

// The most edges, and the most groups, in a batch. It affects the rounding of hubs' sums.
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
  RowSource upstream;  // GradientTerms::upstream, if it has data.
  int64_t run_length;
  int64_t num_runs;
  int64_t out_stride;  // Elements between consecutive groups' results.

  int num_groups;
  const uint32_t* offsets;  // Group i is edges [offsets[i], offsets[i + 1]).
  bool has_singletons;      // Whether it is known that group i is edge i.
  // Null means 1, which a sum does not accept. An edge has one factor or, in an unmasked sum of
  // copies of whole rows, one for each run.
  const void* factors;
  int64_t factors_per_edge;
  const void* divisors;  // One for each group of a sum, or null.
  const uint32_t* positions;
  const uint32_t* mask;  // GradientTerms::argmax, or null.
  // The graph arrays that the next batch will read. Prefetching them hides their latency.
  const void* upcoming[2];
  // All factors are 1 and lhs fits the cache, so instructions bound a sum, and memory does not.
  bool is_small_copy;
  bool streams;  // Results may bypass the cache. Their runs must be whole, aligned cache lines.
};

// The inputs of a softmax for a batch of edges: a row of lhs or, if rhs has data,
// leaky_relu(lhs + rhs + edge), where edge may have none. Only the sources' data and rows count,
// and the width of lhs.
struct ScoreBatch {
  DType dtype;
  RowSource lhs;
  RowSource rhs;
  RowSource edge;
  double negative_slope;
};

// What the backward pass of attention needs of a destination, with one value for each head in each
// field. The fields are adjacent, so that they cost an edge one cache miss.
enum RecordField { kRecordScore, kRecordMaximum, kRecordSum, kRecordOutDot, kRecordFields };

// A batch of the backward pass of attention. All values have the accumulator's type.
struct AttentionBatch {
  int num_edges;
  const uint32_t* destinations;
  const uint32_t* positions;
  const void* records;    // For each destination of the graph.
  const void* dots;       // For each edge and head: the result's gradient times the features.
  const void* mask;       // For each edge and head: the scaled dropout mask.
  void* weights;          // For each edge and head: receives the weight after dropout.
  void* score_gradients;  // For each position of the graph and each head.
};

// The rows of vector_attention.h for some edges, as float32 or float64 with `heads` runs of
// `depth`. Only the sources' data, rows and width count.
struct EdgeVectors {
  DType dtype;
  int num_edges;
  int64_t heads;
  int64_t depth;
  RowSource query;
  RowSource key;
  const void* projected;  // Row i belongs to edge i.
  int64_t projected_stride;
  const void* attn;  // Null for a dot product.
  double scale;
  double negative_slope;
};

// Writes a row of run_length * num_runs results for each group. If `argmax` is not null, a max or
// min also writes there the position of the edge that gave each result.
MXDGL_VECTOR_KERNEL(ReduceGroups,
                    void(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* argmax))

// The case of ReduceGroups that sums rows of one element.
MXDGL_VECTOR_KERNEL(SumScalars, void(const EdgeBatch& batch, void* out))

// Takes each group as one edge, and writes factor * dot(lhs, rhs) for each of its runs.
MXDGL_VECTOR_KERNEL(DotRuns, void(const EdgeBatch& batch, void* out))

// Writes for each group a row of maxima, and then a row of sums of exp(score - maximum).
// `weights`, unless null, receives each edge's softmax.
MXDGL_VECTOR_KERNEL(SoftmaxStatistics,
                    void(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                         void* statistics, void* weights))

// Writes each edge's softmax, given the statistics of its group.
MXDGL_VECTOR_KERNEL(SoftmaxWeights,
                    void(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                         const void* statistics, void* weights))

// The scores' lhs belongs to sources. What belongs to destinations comes from the records.
MXDGL_VECTOR_KERNEL(AttentionGradients, void(const ScoreBatch& scores, const AttentionBatch& batch))

// Writes a score for each edge and head.
MXDGL_VECTOR_KERNEL(VectorScores, void(const EdgeVectors& edges, void* scores))

// sums[edge] += factors[edge][head] * (key + projected).
MXDGL_VECTOR_KERNEL(AddKeys, void(const EdgeVectors& edges, const void* factors, void* const* sums))

// out[edge] = query_factors[edge][head] * query + key_factors[edge][head] * key.
MXDGL_VECTOR_KERNEL(MixRows, void(const EdgeVectors& edges, const void* query_factors,
                                  const void* key_factors, void* const* out))

// Adds the gradient of query + key + projected to sums[edge], given that of the additive scores.
// Unless `attn_grad` is null, it also adds to that, and writes the first to `projected_grad`.
MXDGL_VECTOR_KERNEL(AdditiveGradients,
                    void(const EdgeVectors& edges, const void* score_grads, void* const* sums,
                         void* attn_grad, void* projected_grad))

// Each vector unit compiles a copy of its own, so this is static.
[[gnu::always_inline]] static inline void PrefetchUpcoming(const EdgeBatch& batch, int64_t edge) {
  __builtin_prefetch(static_cast<const int64_t*>(batch.upcoming[0]) + edge, 0, 2);
  __builtin_prefetch(static_cast<const int64_t*>(batch.upcoming[1]) + edge, 0, 2);
}

}  // namespace mxdgl::cpu
