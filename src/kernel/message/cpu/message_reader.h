// Prepares batches of edges for the vector code: each operand's row, and each edge's scale factors.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/message/cpu/batches.h"
#include "kernel/message/cpu/broadcast.h"
#include "kernel/message/cpu/weighted_sum.h"
#include "kernel/message/spmm.h"
#include "kernel/structure/cpu/degrees.h"

namespace mxdgl::cpu {

// The arguments of one call of Spmm, Sddmm or FindArgmax.
struct SpmmArgs {
  const Message& message;
  Reducer reducer;
  const Operand& out;
  GradientTerms terms = {};
  uint32_t* argmax = nullptr;
  std::function<WeightFunction()> make_weights = nullptr;

  // Only for a column tile, whose message is a plain copy: the whole call's factor for each entry
  // of the order (null if it has none), and the width of the whole output.
  const void* factors = nullptr;
  int64_t out_stride = 0;
};

// What all threads share about a call's message: how to read it, and the divisors of its nodes.
template <class T>
class MessagePlan {
 public:
  using Acc = Accumulator<T>;

  MessagePlan(const EdgeOrder& order, const SpmmArgs& args)
      : order(order),
        args(args),
        op(args.message.op),
        broadcast(args.message.lhs.array.shape,
                  (op == BinaryOp::kCopy ? args.message.lhs : args.message.rhs).array.shape,
                  args.out.array.shape),
        source_divisors_(Divisors(Target::kSource, args.message.source_norm)),
        destination_divisors_(Divisors(Target::kDestination, args.message.destination_norm)) {
    if (args.make_weights) {
      broadcast.SplitRun(args.out.array.shape[1]);
      factors_per_edge = broadcast.num_runs;
    } else if (op == BinaryOp::kMul && broadcast.rhs.width == 1) {
      op = BinaryOp::kCopy;
    } else if (op == BinaryOp::kMul && HasWeightPerHead()) {
      op = BinaryOp::kCopy;
      factors_per_edge = broadcast.num_runs;
    }
  }

  bool rhs_joins_factors() const { return op != args.message.op; }

  // Whether edges are scaled by anything beside rhs and stored weights.
  bool has_computed_factors() const {
    return args.message.negate || args.message.dropout.is_active() ||
           EdgeDivisorsOf(Target::kSource) || EdgeDivisorsOf(Target::kDestination);
  }

  bool has_factors() const {
    return rhs_joins_factors() || args.message.use_stored_weights || has_computed_factors();
  }

  // The input array that already holds each entry's factor, at least within `span`, or null.
  template <class... Span>
  const Acc* ListedFactors(Span... span) const {
    const Csr& graph = order.graph();
    const Message& message = args.message;
    const bool may_be_listed = std::is_same_v<T, Acc> && !has_computed_factors() &&
                               order.grouped_by() == Target::kDestination &&
                               rhs_joins_factors() != message.use_stored_weights;
    if (!may_be_listed) return nullptr;
    if (message.use_stored_weights) {
      const bool is_usable = graph.dtype == message.lhs.array.dtype && op == BinaryOp::kCopy;
      return is_usable ? static_cast<const Acc*>(graph.values) : nullptr;
    }
    const Operand& rhs = message.rhs;
    const bool is_listed = rhs.target == Target::kEdge && rhs.array.width() == 1 &&
                           (rhs.is_by_position || AreIdsPositions(graph, rhs.array, span...));
    return is_listed ? rhs.array.As<Acc>() : nullptr;
  }

  // Per-edge divisors. Null for the output's own end, whose degrees divide whole groups instead.
  const Acc* EdgeDivisorsOf(Target end) const {
    return end == args.out.target ? nullptr : DivisorsOf(end);
  }

  // Null where that end is not normalised.
  const Acc* DivisorsOf(Target target) const {
    return target == Target::kSource        ? source_divisors_
           : target == Target::kDestination ? destination_divisors_
                                            : nullptr;
  }

  const EdgeOrder& order;
  const SpmmArgs& args;
  BinaryOp op;  // As the vector code sees it.
  BroadcastPlan broadcast;
  int64_t factors_per_edge = 1;

 private:
  // Whether rhs is one weight for each head, as in (N,H,D) times (E,H,1).
  bool HasWeightPerHead() const {
    constexpr int64_t kMaxHeads = 64;  // A batch's factors should stay in the cache.
    return args.reducer == Reducer::kSum && !args.terms.argmax && !broadcast.rhs.steps &&
           broadcast.lhs.width == broadcast.run_length * broadcast.num_runs &&
           broadcast.num_runs <= kMaxHeads;
  }

  const Acc* Divisors(Target end, const Norm& norm) const {
    if (!norm.is_active()) return nullptr;
    const Csr& graph = order.graph();
    struct NodeDivisors : Buffer<Acc> {};
    const auto make = [&] {
      const bool is_source = end == Target::kSource;
      const int64_t* offsets = order.grouped_by() == end ? order.offsets() : graph.indptr;
      const uint32_t* counts = is_source && order.grouped_by() != end ? OutDegrees(graph) : nullptr;
      NodeDivisors divisors = {Buffer<Acc>(is_source ? graph.num_cols : graph.num_rows)};
      ParallelFor(divisors.size(), kGrain, [&](int64_t node, int64_t stop) {
        for (; node < stop; ++node) {
          const int64_t count = counts ? counts[node] : offsets[node + 1] - offsets[node];
          divisors[node] = norm.Divisor<Acc>(end, node, count);
        }
      });
      return divisors;
    };
    const int variant =
        4 * static_cast<int>(norm.power) + 2 * (end == Target::kSource) + !norm.parent_degrees;
    return graph.prepared->Get(make, variant).data();
  }

  const Acc* source_divisors_;
  const Acc* destination_divisors_;
};

// Turns a Batch into an EdgeBatch, which is valid until the next Read. One for each thread.
template <class T>
class MessageReader {
 public:
  using Acc = Accumulator<T>;

  explicit MessageReader(const MessagePlan<T>& plan)
      : plan_(plan),
        args_(plan.args),
        message_(args_.message),
        weights_(args_.make_weights ? args_.make_weights() : nullptr),
        has_factors_(plan.has_factors()) {
    if (has_factors_ || args_.reducer == Reducer::kSum) {
      factors_.assign(kBatchSize * plan.factors_per_edge, 1);
    }
    const auto source = [](const Operand& operand, const BatchRows& rows, const auto& access) {
      return RowSource{operand.array.data, rows.data(), access.width, access.steps,
                       access.run_starts.data()};
    };
    batch_.dtype = message_.lhs.array.dtype;
    batch_.op = plan.op;
    batch_.lhs = source(message_.lhs, lhs_rows_, plan.broadcast.lhs);
    batch_.rhs = source(message_.rhs, rhs_rows_, plan.broadcast.rhs);
    if (args_.terms.upstream)
      batch_.upstream = source(*args_.terms.upstream, upstream_rows_, plan.broadcast.lhs);
    batch_.run_length = plan.broadcast.run_length;
    batch_.num_runs = plan.broadcast.num_runs;
    batch_.out_stride = args_.out_stride ? args_.out_stride : batch_.run_length * batch_.num_runs;
    batch_.factors_per_edge = plan.factors_per_edge;
    batch_.positions = positions_.data();
    batch_.mask = args_.terms.argmax;
    constexpr int64_t kCachedBytes = 6 << 20;
    batch_.is_small_copy =
        !has_factors_ && !weights_ && !args_.factors && message_.lhs.array.bytes() <= kCachedBytes;
  }

  EdgeBatch Read(const Batch& batch) {
    const RowSpan edges = batch.edges;
    const EdgeRun run = plan_.order.Run(edges.begin, edges.size());
    ReadBatchRows(plan_.order, message_.lhs, edges, lhs_rows_);
    const Acc* listed =
        args_.factors ? static_cast<const Acc*>(args_.factors) : plan_.ListedFactors(edges);
    if (message_.op != BinaryOp::kCopy && !listed)
      ReadBatchRows(plan_.order, message_.rhs, edges, rhs_rows_);
    if (args_.terms.upstream)
      ReadBatchRows(plan_.order, *args_.terms.upstream, edges, upstream_rows_);
    if (args_.argmax || args_.terms.argmax) {
      ReadPositions(run, positions_.data());
      positions_[run.count] = 0;  // Read if the last group is empty.
    }
    if (weights_) ReplaceLhs(weights_(batch, lhs_rows_, factors_.data()));
    if (has_factors_ && !listed) ReadFactors(run);
    batch_.factors = listed ? listed + edges.begin : factors_.empty() ? nullptr : factors_.data();
    batch_.has_singletons = batch.offsets == kIota.data();
    SetUpcoming(run);
    batch_.num_groups = batch.num_groups;
    batch_.offsets = batch.offsets;
    return batch_;
  }

 private:
  void ReplaceLhs(const ComputedRows& rows) {
    if (!rows.data) return;
    batch_.lhs.data = rows.data, batch_.lhs.rows = kIota.data(), batch_.lhs.width = rows.stride;
  }

  void SetUpcoming(const EdgeRun& run) {
    const Csr& graph = plan_.order.graph();
    if (!graph.indices) {
      batch_.upcoming[0] = batch_.upcoming[1] = graph.indptr;
      return;
    }
    const bool reads_ids = graph.dtype == DType::kInt64 && message_.op != BinaryOp::kCopy;
    // A regrouped order does not read these arrays in sequence, so prefetching would not help.
    const int64_t next = run.positions ? 0 : run.begin + run.count;
    const uint32_t* columns = plan_.order.columns();
    batch_.upcoming[0] = columns ? static_cast<const void*>(columns + next) : graph.indices + next;
    batch_.upcoming[1] =
        reads_ids ? static_cast<const int64_t*>(graph.values) + next : batch_.upcoming[0];
  }

  void ReadFactors(const EdgeRun& run) {
    const Csr& graph = plan_.order.graph();
    Acc scales[kBatchSize];
    std::fill_n(scales, run.count, message_.negate ? -1 : 1);
    if (message_.use_stored_weights) MultiplyByWeights(graph, run, scales);
    if (message_.dropout.is_active()) {
      run.ForEach([&](int64_t i, int64_t at) { message_.dropout.Apply(at, 1, scales + i); });
    }
    for (const Target end : {Target::kSource, Target::kDestination}) {
      const Acc* divisors = plan_.EdgeDivisorsOf(end);
      if (!divisors) continue;
      uint32_t other_nodes[kBatchSize];
      if (message_.lhs.target != end) plan_.order.ReadNodes(end, run, other_nodes);
      const uint32_t* nodes = message_.lhs.target == end ? lhs_rows_.data() : other_nodes;
      for (int64_t i = 0; i < run.count; ++i) scales[i] /= divisors[nodes[i]];
    }
    if (plan_.rhs_joins_factors()) {
      MultiplyByRhs(scales, run.count);
    } else {
      std::copy_n(scales, run.count, factors_.data());
    }
  }

  void MultiplyByRhs(const Acc* scales, int64_t count) {
    const T* rhs = message_.rhs.array.As<T>();
    const BroadcastPlan::Access& access = plan_.broadcast.rhs;
    Acc* factor = factors_.data();
    if (access.width == 1) {
#pragma GCC unroll 4
      for (int64_t i = 0; i < count; ++i) factor[i] = scales[i] * Widen(rhs[rhs_rows_[i]]);
      return;
    }
    for (int64_t i = 0; i < count; ++i) {
      __builtin_prefetch(rhs + rhs_rows_[i + kLookahead] * access.width);
      const T* row = rhs + rhs_rows_[i] * access.width;
      for (const int64_t start : access.run_starts) *factor++ = scales[i] * Widen(row[start]);
    }
  }

  const MessagePlan<T>& plan_;
  const SpmmArgs& args_;
  const Message& message_;
  const WeightFunction weights_;
  const bool has_factors_;
  EdgeBatch batch_ = {};
  BatchRows lhs_rows_;
  BatchRows rhs_rows_;
  BatchRows upstream_rows_;
  BatchRows positions_;
  std::vector<Acc> factors_;
};

}  // namespace mxdgl::cpu
