// The entry points of the vector code for scores and ranking losses.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/dtype.h"
#include "kernel/scoring/loss.h"
#include "kernel/scoring/metric.h"

namespace mxdgl::cpu {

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

// Writes a row for each row of a. kL2 gives the square.
MXDGL_VECTOR_KERNEL(PairwiseTile, void(const Pairs& pairs, void* out))
MXDGL_VECTOR_KERNEL(DifferentiatePairs, void(const Pairs& pairs, const PairGradients& gradients))

// Replaces each row, of whole vectors, by exp(row - its maximum), and writes the maximum and the
// sum.
MXDGL_VECTOR_KERNEL(ExponentiateRows, void(DType dtype, void* values, int64_t rows, int64_t width,
                                           void* maxima, void* sums))

// Returns the loss, and replaces the scores by their gradients.
MXDGL_VECTOR_KERNEL(RankingLossRow, double(const Loss& loss, const RankedRow& row))

}  // namespace mxdgl::cpu
