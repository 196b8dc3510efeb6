// Prepares batches of edges for the vector code: the row that each operand contributes, and one
// factor that holds everything scalar about the message.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernel/aggregate.h"
#include "kernel/broadcast.h"
#include "kernel/cpu/buffer.h"
#include "kernel/cpu/edge_order.h"
#include "kernel/cpu/threads.h"
#include "kernel/cpu/vector/kernels.h"

namespace mxdgl::cpu {

// The most edges, and the most groups, in a batch. Longer groups are summed in pieces of this
// length, so changing it changes the rounding of their results.
constexpr int kBatchSize = 1024;

// What all threads share about a message: how to read it, and the divisors of its nodes.
template <class T>
struct MessagePlan {
  using Acc = Accumulator<T>;

  MessagePlan(const EdgeOrder& order, const Message& message, const Shape& out_shape)
      : order(order),
        message(message),
        has_scalar_rhs(message.op == BinaryOp::kMul && message.rhs.array.width() == 1),
        op(has_scalar_rhs ? BinaryOp::kCopy : message.op),
        broadcast(message.lhs.array.shape,
                  (op == BinaryOp::kCopy ? message.lhs : message.rhs).array.shape, out_shape),
        source_divisors(Divisors(Target::kSource, message.source_norm)),
        destination_divisors(Divisors(Target::kDestination, message.destination_norm)) {}

  // Null where that end is not normalised.
  const Acc* DivisorsOf(Target target) const {
    return target == Target::kSource        ? source_divisors.data()
           : target == Target::kDestination ? destination_divisors.data()
                                            : nullptr;
  }

  const EdgeOrder& order;
  const Message& message;
  const bool has_scalar_rhs;  // It then joins the factor, and the vector code sees a copy.
  const BinaryOp op;
  const BroadcastPlan broadcast;
  const Buffer<Acc> source_divisors;
  const Buffer<Acc> destination_divisors;

 private:
  Buffer<Acc> Divisors(Target end, DegreeNorm norm) const {
    if (norm == DegreeNorm::kNone) return {};
    const EdgeOrder by_end =
        order.grouped_by() == end ? order : EdgeOrder::ByNode(order.graph(), end);
    Buffer<Acc> divisors(by_end.num_groups());
    ParallelFor(divisors.size(), kGrain, [&](int64_t begin, int64_t stop) {
      for (int64_t node = begin; node < stop; ++node) {
        const auto degree = static_cast<Acc>(std::max<int64_t>(by_end.SizeOf(node), 1));
        divisors[node] = norm == DegreeNorm::kSqrt ? std::sqrt(degree) : degree;
      }
    });
    return divisors;
  }
};

// One thread's batch.
template <class T>
class MessageReader {
 public:
  using Acc = Accumulator<T>;

  // The degrees of `out_target` are left out of the factors: they divide whole groups instead.
  MessageReader(const MessagePlan<T>& plan, Target out_target, bool needs_factors,
                bool needs_positions)
      : plan_(plan), out_target_(out_target), needs_positions_(needs_positions) {
    const Message& message = plan.message;
    const BroadcastPlan& broadcast = plan.broadcast;
    has_factors_ = plan.has_scalar_rhs || message.use_stored_weights || message.negate ||
                   DivisorsOf(Target::kSource) || DivisorsOf(Target::kDestination);
    if (needs_factors) std::fill_n(factors_, kBatchSize, Acc{1});

    const auto source = [](const Operand& operand, const uint32_t* rows, const auto& access) {
      return RowSource{operand.array.data, rows, access.width, access.steps,
                       access.run_starts.data()};
    };
    batch_.dtype = message.lhs.array.dtype;
    batch_.op = plan.op;
    batch_.lhs = source(message.lhs, lhs_rows_, broadcast.lhs);
    batch_.rhs = source(message.rhs, rhs_rows_, broadcast.rhs);
    batch_.run_length = broadcast.run_length;
    batch_.num_runs = broadcast.num_runs;
    batch_.factors = needs_factors || has_factors_ ? factors_ : nullptr;
    batch_.positions = positions_;
  }

  // Entries [begin, end) of the order. The caller says how they are grouped.
  EdgeBatch Read(int64_t begin, int64_t end) {
    const Message& message = plan_.message;
    const int64_t stop = std::min(end + kLookahead, plan_.order.graph().num_edges);
    const EdgeRun run = plan_.order.Run(begin, end - begin);
    const EdgeRun with_lookahead = plan_.order.Run(begin, stop - begin);

    ReadRows(message.lhs, with_lookahead, lhs_rows_);
    if (message.op != BinaryOp::kCopy) ReadRows(message.rhs, with_lookahead, rhs_rows_);
    if (needs_positions_) {
      ReadPositions(run, positions_);
      positions_[run.count] = 0;  // An empty last group looks here.
    }
    if (has_factors_) ReadFactors(run);
    SetUpcoming(run);
    return batch_;
  }

 private:
  const Acc* DivisorsOf(Target end) const {
    return end == out_target_ ? nullptr : plan_.DivisorsOf(end);
  }

  void SetUpcoming(const EdgeRun& run) {
    const Csr& graph = plan_.order.graph();
    const bool reads_ids = graph.dtype == DType::kInt64 && plan_.message.op != BinaryOp::kCopy;
    // A regrouped order does not walk these arrays, and so gets no new address.
    const int64_t next = run.positions ? 0 : run.begin + run.count;
    batch_.upcoming[0] = graph.indices + next;
    batch_.upcoming[1] =
        (reads_ids ? static_cast<const int64_t*>(graph.values) : graph.indices) + next;
  }

  void ReadRows(const Operand& operand, const EdgeRun& run, uint32_t* rows) const {
    if (operand.target == Target::kEdge) {
      ReadEdgeIds(plan_.order.graph(), operand.array, run, rows);
    } else {
      plan_.order.ReadNodes(operand.target, run, rows);
    }
    std::fill_n(rows + run.count, kLookahead, 0);
  }

  void ReadFactors(const EdgeRun& run) {
    const Message& message = plan_.message;
    const Csr& graph = plan_.order.graph();
    const Acc sign = message.negate ? -1 : 1;
    if (plan_.has_scalar_rhs) {
      const T* scalars = message.rhs.array.As<T>();
      for (int64_t i = 0; i < run.count; ++i) factors_[i] = sign * Widen(scalars[rhs_rows_[i]]);
    } else {
      std::fill_n(factors_, run.count, sign);
    }
    if (message.use_stored_weights) {
      DispatchFloat(graph.dtype, [&](auto type) {
        const auto* weights = static_cast<const decltype(type)*>(graph.values);
        run.ForEach([&](int64_t i, int64_t position) {
          factors_[i] *= static_cast<Acc>(Widen(weights[position]));
        });
      });
    }
    for (const Target end : {Target::kSource, Target::kDestination}) {
      const Acc* divisors = DivisorsOf(end);
      if (!divisors) continue;
      uint32_t other_nodes[kBatchSize];
      if (message.lhs.target != end) plan_.order.ReadNodes(end, run, other_nodes);
      const uint32_t* nodes = message.lhs.target == end ? lhs_rows_ : other_nodes;
      for (int64_t i = 0; i < run.count; ++i) factors_[i] /= divisors[nodes[i]];
    }
  }

  const MessagePlan<T>& plan_;
  const Target out_target_;
  const bool needs_positions_;
  bool has_factors_;
  EdgeBatch batch_ = {};
  uint32_t lhs_rows_[kBatchSize + 2 * kLookahead];
  uint32_t rhs_rows_[kBatchSize + 2 * kLookahead];
  uint32_t positions_[kBatchSize + 1];
  Acc factors_[kBatchSize];
};

}  // namespace mxdgl::cpu
