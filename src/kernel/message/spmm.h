// Generalised SpMM, the one primitive under message passing: every edge computes a message from
// rows that belong to its source, its destination or itself, and messages are reduced into rows of
// the same kinds.
//
// Reducing into destinations is SpMM, and "reducing" into edges is SDDMM. The gradient of each
// operand is the same primitive again, reducing into that operand's target.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"
#include "kernel/message/message.h"

namespace mxdgl {

struct Operand {
  // `graph` as this operand sees it.
  Csr Indexing(const Csr& graph) const { return is_by_position ? graph.ByPosition() : graph; }

  Array array;
  Target target = Target::kSource;
  bool is_by_position = false;  // Whether edges' rows are in storage order, whatever their ids.
};

inline Operand InStorageOrder(const Array& edge_data) { return {edge_data, Target::kEdge, true}; }

// factor(edge) * op(lhs[edge], rhs[edge]), with the operands' rows broadcast together. Those of
// kAddRelu have one shape, and are only summed.
struct Message {
  BinaryOp op = BinaryOp::kCopy;
  Operand lhs;
  Operand rhs;  // Unused by kCopy.

  // The factor. Degrees count edges, and only sums may be normalised.
  bool use_stored_weights = false;
  bool negate = false;
  Norm source_norm = {};
  Norm destination_norm = {};
  Dropout dropout = {};
};

// The extra terms that the gradients of max, min, division and relu need.
struct GradientTerms {
  // Shaped like lhs. An element of a message counts only where this equals the edge's position.
  const uint32_t* argmax = nullptr;
  // Shaped like the output, whose nonzero elements are divided by the square of this.
  const Array* denominator = nullptr;
  // For kAddRelu, and shaped like lhs. It replaces the positive elements of the message.
  const Operand* upstream = nullptr;
};

// out[i] = the reduction of the messages of the edges whose target is i, or 0 if there are none.
// Axes along which `out` is narrower than the message are summed. All arrays share one float type.
// The bits of the result do not depend on the thread count.
inline Kernel<void(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
                   const GradientTerms& terms)>
    Spmm;

// Spmm with edges as the target, where two edges that share an id are an error.
inline Kernel<void(const Csr& graph, const Message& message, const Array& out)> Sddmm;

// For each element of the max or min that Spmm would write to `out`, the position of the
// first edge that attains it. Only the shape and target of `out` are used.
inline Kernel<void(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
                   uint32_t* argmax)>
    FindArgmax;

// The gradients of Spmm's operands, given the gradient of its output. Either may be null.
void SpmmGradient(const Csr& graph, const Message& message, Reducer reducer,
                  const Operand& out_grad, const Array* lhs_grad, const Array* rhs_grad);

// Both gradients of a plain weighted sum from one pass over the edges. It returns false, and does
// nothing, for operands that it does not serve. A device may lack it.
inline Kernel<bool(const Csr& graph, const Message& message, const Array& out_grad,
                   const Array& lhs_grad, const Array& rhs_grad)>
    WeightedSumGradient;

// Moves edge data into storage order or out of it. The rows of edges that share an id add up.
inline void ReorderEdges(const Csr& graph, const Operand& from, const Operand& to) {
  Spmm(graph, {BinaryOp::kCopy, from, {}}, Reducer::kSum, to, {});
}

// out[i] = the sum, in order, of the rows j that have targets[j] == i. With no `targets`, `out` has
// one row, which takes them all.
void SumRows(const Array& rows, const int64_t* targets, const Array& out);

}  // namespace mxdgl
