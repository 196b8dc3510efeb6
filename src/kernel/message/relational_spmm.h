// SpMM in which each type of edge has a matrix of its own.
#pragma once

#include <optional>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/message/spmm.h"

namespace mxdgl {

// An edge's message is its source's row, scaled, times the block-diagonal matrix of its type.
struct TypedMessage {
  // The scaled row, before the product.
  Message Scaled() const {
    return {norm ? BinaryOp::kMul : BinaryOp::kCopy,
            {feat, Target::kSource},
            {norm.value_or(Array()), Target::kEdge},
            use_stored_weights};
  }

  Array feat;                 // (sources, blocks * K)
  Array weight;               // (types, blocks, K, M)
  Array etypes;               // For each edge id.
  std::optional<Array> norm;  // (edge ids, 1)
  bool use_stored_weights;
};

// `out` is (destinations, blocks * M). The CPU holds no row for an edge. A GPU does, while it runs.
inline Kernel<void(const Csr& graph, const TypedMessage& message, const Array& out)> RelationalSpmm;

// Each pointer is null if that gradient is not wanted.
struct TypedGradients {
  const Array* feat;
  const Array* weight;
  const Array* norm;
};

inline Kernel<void(const Csr& graph, const TypedMessage& message, const Array& out_grad,
                   const TypedGradients& gradients)>
    RelationalSpmmGradient;

// For sources that are one-hot rows of length `count`, given as `ids`: each edge's row among the
// stacked matrices, type * count + ids[source], in storage order.
inline Kernel<const int64_t*(const Csr& graph, const Array& etypes, int64_t num_types,
                             const Array& ids, int64_t count)>
    LookupColumns;

}  // namespace mxdgl
