// A Message as kernels read it.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernel/core/cuda/pack.h"
#include "kernel/message/cuda/message_layout.h"
#include "kernel/message/spmm.h"
#include "kernel/structure/cuda/degrees.h"
#include "kernel/structure/cuda/edge_order.h"

namespace mxdgl::cuda {

// An operand, and the mapping from an edge to its row.
template <class T>
struct OperandRows {
  OperandRows(const Csr& graph, const Operand& operand)
      : data(operand.array.As<T>()),
        width(operand.array.width()),
        target(operand.target),
        ids(target == Target::kEdge ? EdgeRows(operand.Indexing(graph), operand.array)
                                    : EdgeRows()) {}

  __device__ uint32_t RowOf(const EdgeOrder& order, uint32_t position, int64_t group) const {
    return target == Target::kEdge ? ids(position) : order.Node(target, position, group);
  }

  const T* data;
  int64_t width;
  Target target;
  EdgeRows ids;
};

// The powers of degrees that divide messages.
struct Divisors {
  Divisors(const EdgeOrder& order, const Message& message)
      : source_norm(message.source_norm), destination_norm(message.destination_norm) {
    if (!source_norm.is_active() || order.grouped_by == Target::kSource) return;
    out_degrees = OutDegrees(order.graph);
  }

  __device__ Norm NormOf(Target end) const {
    if (end == Target::kEdge) return {};
    return end == Target::kSource ? source_norm : destination_norm;
  }

  template <class Acc>
  __device__ Acc Of(const EdgeOrder& order, Target end, int64_t node) const {
    const int64_t count = end == Target::kDestination ? order.graph.Row(node).size()
                          : out_degrees               ? out_degrees[node]
                                                      : order.Group(node).size();
    return NormOf(end).Divisor<Acc>(end, node, count);
  }

  Norm source_norm;
  Norm destination_norm;
  const uint32_t* out_degrees = nullptr;  // Null if the order is by source.
};

enum class Form {
  // A row of lhs times a scalar, with no axis summed. This covers sums, means, scalar edge weights
  // and their features' gradients.
  kScaledCopy,
  kMaskedCopy,  // kScaledCopy, but only where the edge is the argmax or argmin.
  kAny,
};

inline Form FormOf(const Message& message, const Array& out, const GradientTerms& terms) {
  const bool is_scaled = message.op == BinaryOp::kMul && message.rhs.array.width() == 1;
  if ((message.op != BinaryOp::kCopy && !is_scaled) || message.lhs.array.width() != out.width())
    return Form::kAny;
  return terms.argmax ? Form::kMaskedCopy : Form::kScaledCopy;
}

// What one lane loads about an edge. It is shuffled to the other lanes, so it is kept small.
template <class Acc, Form kForm>
struct MessageEdge {
  Acc factor;
  uint32_t lhs_row;
  uint32_t rhs_row;
  uint32_t upstream_row;
  uint32_t position;
};

template <class Acc>
struct MessageEdge<Acc, Form::kScaledCopy> {
  Acc factor;
  uint32_t lhs_row;
};

template <class P, Form kForm>
struct MessageReader {
  using Acc = typename P::Acc;
  using Values = typename P::Values;
  using Edge = MessageEdge<Acc, kForm>;
  using Rows = OperandRows<typename P::Stored>;

  MessageReader(const Csr& graph, const EdgeOrder& order, const Message& message,
                const MessageLayout& layout, Target out_target, const GradientTerms& terms)
      : order(order),
        layout(layout),
        op(message.op),
        lhs(graph, message.lhs),
        rhs(op == BinaryOp::kCopy ? lhs : Rows(graph, message.rhs)),
        upstream(terms.upstream ? Rows(graph, *terms.upstream) : lhs),
        has_upstream(terms.upstream),
        sign(message.negate ? -1 : 1),
        uses_stored_weights(message.use_stored_weights),
        dropout(message.dropout),
        divisors(order, message),
        out_target(out_target),
        argmax(terms.argmax) {}

  __device__ Edge ReadEdge(uint32_t position, int64_t group) const {
    Edge edge = {};
    edge.factor = Factor(position, group);
    edge.lhs_row = lhs.RowOf(order, position, group);
    const uint32_t rhs_row = op == BinaryOp::kCopy ? 0 : rhs.RowOf(order, position, group);
    if (kForm != Form::kAny && op == BinaryOp::kMul) edge.factor *= Widen(rhs.data[rhs_row]);
    if constexpr (kForm != Form::kScaledCopy) {
      edge.rhs_row = rhs_row;
      edge.upstream_row = has_upstream ? upstream.RowOf(order, position, group) : 0;
      edge.position = position;
    }
    return edge;
  }

  // The message at offset `kept`, summed over entries first, first + step... of layout.summed.
  __device__ Values Read(const Edge& edge, Offsets kept, uint32_t first = 0,
                         uint32_t step = 1) const {
    Values sum = {};
    if constexpr (kForm != Form::kAny) {
      const int64_t at = edge.lhs_row * lhs.width + kept.lhs;
      sum = P::Load(lhs.data + at);
      for (int i = 0; i < P::kSize; ++i) sum[i] *= edge.factor;
      if constexpr (kForm == Form::kMaskedCopy) MaskByArgmax(sum, at, edge.position);
    } else {
      for (uint32_t j = first; j < layout.summed.count; j += step) {
        const Offsets summed = layout.summed[j];
        const Values part = ReadPack(edge, {kept.lhs + summed.lhs, kept.rhs + summed.rhs});
        for (int i = 0; i < P::kSize; ++i) sum[i] = j == first ? part[i] : sum[i] + part[i];
      }
    }
    return sum;
  }

  __device__ Values ReadPack(const Edge& edge, Offsets offsets) const {
    const int64_t at = edge.lhs_row * lhs.width + offsets.lhs;
    Values x = layout.lhs_steps ? P::Load(lhs.data + at) : P::Splat(Widen(lhs.data[at]));
    if (op != BinaryOp::kCopy) {
      const auto* from = rhs.data + edge.rhs_row * rhs.width + offsets.rhs;
      const Values y = layout.rhs_steps ? P::Load(from) : P::Splat(Widen(*from));
      for (int i = 0; i < P::kSize; ++i) x[i] = Apply(x[i], y[i]);
    }
    if (has_upstream) {
      const Values gradient = P::Load(upstream.data + edge.upstream_row * lhs.width + offsets.lhs);
      for (int i = 0; i < P::kSize; ++i) x[i] = x[i] > 0 ? gradient[i] : 0;
    }
    for (int i = 0; i < P::kSize; ++i) x[i] *= edge.factor;
    if (argmax) MaskByArgmax(x, at, edge.position);
    return x;
  }

  __device__ void MaskByArgmax(Values& x, int64_t at, uint32_t position) const {
    const auto selected = *reinterpret_cast<const Pack<uint32_t, P::kSize>*>(argmax + at);
    for (int i = 0; i < P::kSize; ++i) x[i] = selected[i] == position ? x[i] : 0;
  }

  __device__ Acc Apply(Acc x, Acc y) const {
    if (op == BinaryOp::kMul) return x * y;
    if (op == BinaryOp::kDiv) return x / y;
    if (op == BinaryOp::kAddRelu) return x + y < 0 ? 0 : x + y;
    return op == BinaryOp::kAdd ? x + y : x - y;
  }

  __device__ Acc Factor(uint32_t position, int64_t group) const {
    Acc factor = sign;
    if (uses_stored_weights) factor *= order.graph.values.At<Acc>(position);
    if (dropout.is_active()) factor *= dropout.Resolved().Factor<Acc>(position, 0);
    return Divided(Divided(factor, Target::kSource, position, group), Target::kDestination,
                   position, group);
  }

  // Normalises one edge. The output's own end is left to DivideGroup.
  __device__ Acc Divided(Acc factor, Target end, uint32_t position, int64_t group) const {
    if (end == out_target || !divisors.NormOf(end).is_active()) return factor;
    return factor / divisors.Of<Acc>(order, end, order.Node(end, position, group));
  }

  __device__ void DivideGroup(Values& sum, int64_t group) const {
    if (!divisors.NormOf(out_target).is_active()) return;
    const Acc divisor = divisors.Of<Acc>(order, out_target, group);
    for (int i = 0; i < P::kSize; ++i) sum[i] /= divisor;
  }

  EdgeOrder order;
  MessageLayout layout;
  BinaryOp op;
  Rows lhs;
  Rows rhs;
  Rows upstream;
  bool has_upstream;
  Acc sign;
  bool uses_stored_weights;
  Dropout dropout;
  Divisors divisors;
  Target out_target;
  const uint32_t* argmax;
};

// The arguments of one call of Spmm, Sddmm or FindArgmax.
struct SpmmArgs {
  // Calls body(Packing, MessageLayout).
  template <class Body>
  void Dispatch(Body body) const {
    const Array& lhs = message.lhs.array;
    const Array& rhs = message.op == BinaryOp::kCopy ? lhs : message.rhs.array;
    const MessageAxes axes(lhs.shape, rhs.shape, out.array.shape);
    const void* upstream = terms.upstream ? terms.upstream->array.data : nullptr;
    DispatchPacking(lhs.dtype, axes.run_length(), {lhs.data, rhs.data, upstream, out.array.data},
                    [&](auto packing) { body(packing, axes.InPacksOf(packing.kSize)); });
  }

  const Csr& graph;
  Message message;
  const Operand& out;
  GradientTerms terms;
};

// One output row for each edge. No two may share an id.
void WriteEdgeRows(const SpmmArgs& args, const CheckedCsr& graph, const EdgeRows& ids);

}  // namespace mxdgl::cuda
