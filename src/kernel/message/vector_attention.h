// Attention whose scores need the whole vectors of both ends of an edge. With q the destination's
// query, k and v the source's key and value, and p = edge_weight @ edge_feat[edge], each head takes
//
//   dot-product attention:  the softmax of scale * dot(q, k + p), and sums v + p;
//   additive attention:     the softmax of dot(attn, leaky_relu(q + k + p)), and sums k.
//
// p is computed for a few edges at a time, and again in the backward pass.
#pragma once

#include <optional>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"

namespace mxdgl {

struct VectorAttentionArgs {
  int64_t heads() const { return key.shape[1]; }
  int64_t depth() const { return key.shape[2]; }

  Array query;                       // (destinations, heads, depth)
  Array key;                         // (sources, heads, depth)
  Array value;                       // Like `key`. In additive attention, it is `key`.
  std::optional<Array> attn;         // (1, heads, depth). It makes the attention additive.
  std::optional<Array> edge_feat;    // (edge ids, features)
  std::optional<Array> edge_weight;  // (heads * depth, features)
  double scale;
  double negative_slope;
  Dropout dropout;  // Applied to the attention weights.
};

// `statistics` is as for GraphAttention. `weights`, unless null, receives the (edges, heads, 1)
// weights before dropout, in storage order.
inline Kernel<void(const Csr& graph, const VectorAttentionArgs& attention, const Array& out,
                   const Array& statistics, const Array* weights)>
    VectorAttention;

// Each pointer is null if that gradient is not wanted. Additive attention has none for `value`.
struct VectorAttentionGradients {
  const Array* query;
  const Array* key;
  const Array* value;
  const Array* attn;
  const Array* edge_feat;
  const Array* edge_weight;
};

// `score_grad`, unless null, is what reaches the scores through `weights`, and is shaped like them.
// The pass stores two temporary numbers for each edge and head.
inline Kernel<void(const Csr& graph, const VectorAttentionArgs& attention, const Array& out,
                   const Array& statistics, const Array& out_grad, const Array* score_grad,
                   const VectorAttentionGradients& gradients)>
    VectorAttentionGradient;

}  // namespace mxdgl
