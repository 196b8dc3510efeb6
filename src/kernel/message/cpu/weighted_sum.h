// SpMM whose weights are computed batch by batch, and never stored.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "kernel/message/cpu/batches.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {

// A row for each edge of a batch, of the features' type.
struct ComputedRows {
  const void* data = nullptr;
  int64_t stride = 0;
};

// Writes a weight for each edge and head, in the accumulator's type. `rows` are the rows of the
// features that the edges read, and any rows that it returns are summed in their place. It is
// called once for each edge.
using WeightFunction =
    std::function<ComputedRows(const Batch& batch, const BatchRows& rows, void* weights)>;

// out[group][head] = the sum over the group's edges of weight * features[head], where both arrays
// are (rows, heads, width). Each task calls `make_weights` for a function of its own.
void WeightedSum(const EdgeOrder& order, const Operand& features,
                 const std::function<WeightFunction()>& make_weights, const Array& out);

// For each of `count` pairs of rows of two (rows, heads, width) arrays, a dot product per head.
class HeadDots {
 public:
  explicit HeadDots(const Array& like) {
    for (int64_t head = 0; head < like.shape[1]; ++head) starts_.push_back(head * like.shape[2]);
    batch_.dtype = like.dtype;
    batch_.lhs = batch_.rhs = {nullptr, nullptr, like.width(), true, starts_.data()};
    batch_.run_length = like.shape[2];
    batch_.num_runs = like.shape[1];
    batch_.upcoming[0] = batch_.upcoming[1] = starts_.data();
  }

  void operator()(const void* lhs, const BatchRows& lhs_rows, const void* rhs,
                  const BatchRows& rhs_rows, int64_t count, void* out) {
    batch_.lhs.data = lhs, batch_.lhs.rows = lhs_rows.data();
    batch_.rhs.data = rhs, batch_.rhs.rows = rhs_rows.data();
    batch_.num_groups = static_cast<int>(count);
    vector::DotRuns(batch_, out);
  }

 private:
  std::vector<int64_t> starts_;
  EdgeBatch batch_ = {};
};

}  // namespace mxdgl::cpu
