// A softmax over groups of edges, in two passes: each group's maximum and sum, and then the weights
// of any batch of edges in any order.
#pragma once

#include <cstdint>

#include "kernel/message/cpu/batches.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {

// Each edge's row of `lhs`, or leaky_relu(lhs + rhs) if there is an `rhs`.
struct Scores {
  Operand lhs;
  const Operand* rhs = nullptr;
  double negative_slope = 1;
};

// Prepares the ScoreBatch of some edges, valid until the next Read. One for each thread.
class ScoreReader {
 public:
  ScoreReader(const EdgeOrder& order, const Scores& scores) : order_(order), scores_(scores) {}

  ScoreBatch Read(RowSpan edges);

  // The row indices of the last Read.
  const BatchRows& lhs_rows() const { return lhs_rows_; }
  const BatchRows& rhs_rows() const { return rhs_rows_; }

 private:
  const EdgeOrder& order_;
  const Scores& scores_;
  BatchRows lhs_rows_;
  BatchRows rhs_rows_;
};

enum class Groups { kAll, kHubs };

// Writes (groups, 2, width) statistics in the accumulator's type, like vector::SoftmaxStatistics.
void SoftmaxStatistics(const EdgeOrder& order, const Scores& scores, Groups which,
                       void* statistics);

}  // namespace mxdgl::cpu
