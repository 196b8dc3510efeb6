// A softmax over groups of edges, in two passes: each group's maximum and sum, and then the weights
// of any batch of edges in any order.
#pragma once

#include <cstdint>
#include <functional>

#include "kernel/message/cpu/batches.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {

// Each edge's row of `lhs`, or leaky_relu(lhs + rhs + edge) if there is an `rhs`.
struct Scores {
  Operand lhs;
  const Operand* rhs = nullptr;
  double negative_slope = 1;
  const Operand* edge = nullptr;
};

// Prepares the ScoreBatch of some edges, valid until the next Read. One for each thread.
class ScoreReader {
 public:
  ScoreReader(const EdgeOrder& order, const Scores& scores) : order_(order), scores_(scores) {}

  ScoreBatch Read(RowSpan edges);

  // The row indices of the last Read.
  const BatchRows& lhs_rows() const { return lhs_rows_; }

 private:
  const EdgeOrder& order_;
  const Scores& scores_;
  BatchRows lhs_rows_;
  BatchRows rhs_rows_;
  BatchRows edge_rows_;
};

// Scores that are stored or computed. Each task calls `make_reader` for a function of its own.
struct ScoreSource {
  using Read = std::function<ScoreBatch(RowSpan edges)>;

  static ScoreSource Of(const EdgeOrder& order, const Scores& scores);

  DType dtype;
  int64_t width;
  std::function<Read()> make_reader;
};

enum class Groups { kAll, kHubs };

// Writes (groups, 2, width) statistics in the accumulator's type, like vector::SoftmaxStatistics.
void SoftmaxStatistics(const EdgeOrder& order, const ScoreSource& scores, Groups which,
                       void* statistics);

// Writes the weights of a batch of an order by destination. The statistics of hubs must be
// known. Those of other groups are written.
void AttentionWeights(const EdgeOrder& order, const Batch& batch, const ScoreBatch& scores,
                      void* statistics, void* weights);

// Applies dropout to a row of `width` values for each of `edges`.
template <class Acc>
void DropByEdge(const EdgeOrder& order, const Dropout& dropout, RowSpan edges, int64_t width,
                Acc* values) {
  if (!dropout.is_active()) return;
  order.Run(edges.begin, edges.size()).ForEach([&](int64_t i, int64_t position) {
    dropout.Apply(position, width, values + i * width);
  });
}

}  // namespace mxdgl::cpu
