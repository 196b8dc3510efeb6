#pragma once

#include <optional>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"

namespace mxdgl {

// For each head, every destination takes the softmax over its edges of
// leaky_relu(src_score[source] + dst_score[destination] + edge_score[edge]), and sums `feat` with
// those weights.
struct GraphAttentionArgs {
  Array feat;       // (sources, heads, width)
  Array src_score;  // (sources, heads, 1)
  Array dst_score;  // (destinations, heads, 1)
  double negative_slope;
  Dropout dropout;                       // Applied to the attention weights.
  std::optional<Array> edge_score = {};  // (edge ids, heads, 1)
};

// No weight is stored. `statistics` is (destinations, 2, heads) in the accumulator's type, and
// receives each softmax's maximum and sum, from which the backward pass computes them again.
inline Kernel<void(const Csr& graph, const GraphAttentionArgs& attention, const Array& out,
                   const Array& statistics)>
    GraphAttention;

// Each pointer is null if that gradient is not wanted.
struct AttentionGradients {
  const Array* feat;
  const Array* src_score;
  const Array* dst_score;
  const Array* edge_score = nullptr;
};

// On the CPU, the backward pass stores one temporary number for each edge and head.
inline Kernel<void(const Csr& graph, const GraphAttentionArgs& attention, const Array& out,
                   const Array& statistics, const Array& out_grad,
                   const AttentionGradients& gradients)>
    GraphAttentionGradient;

}  // namespace mxdgl
