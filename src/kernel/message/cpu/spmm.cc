// One thread reduces each output row, so there are no atomics, and results are deterministic.
#include "kernel/message/spmm.h"

#include <algorithm>

#include "kernel/message/cpu/column_tiles.h"
#include "kernel/message/cpu/message_reader.h"
#include "kernel/message/cpu/row_writer.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

template <class T>
class SpmmRunner {
 public:
  using Acc = Accumulator<T>;

  SpmmRunner(const EdgeOrder& order, const SpmmArgs& args)
      : order_(order),
        args_(args),
        plan_(order, args),
        width_(plan_.broadcast.run_length * plan_.broadcast.num_runs),
        divisors_(plan_.DivisorsOf(args.out.target)) {}

  // One output row for each group of the order.
  void ReduceGroups() const {
    if constexpr (std::is_same_v<T, Acc>) {
      const auto reduce_tile = [&](const SpmmArgs& tile) { SpmmRunner(order_, tile).ReduceRows(); };
      if (GainsFromColumnTiles(plan_)) return ForEachColumnTile(plan_, reduce_tile);
    }
    ReduceRows();
  }

  // One output row for each edge. No two may share an id.
  void Sddmm(EdgeIds ids) const {
    const BroadcastPlan& broadcast = plan_.broadcast;
    const bool is_dot = plan_.op == BinaryOp::kMul && broadcast.lhs.steps && broadcast.rhs.steps &&
                        !broadcast.out.steps && !args_.terms.argmax;

    ParallelFor(order_.graph().num_edges, EdgeGrain(width_), [&](int64_t begin, int64_t end) {
      MessageReader<T> reader(plan_);
      RowWriter<T> writer = MakeWriter(is_dot ? 1 : broadcast.run_length);
      for (int64_t count; begin < end; begin += count) {
        count = writer.MaxRows(std::min<int64_t>(kBatchSize, end - begin));
        EdgeBatch batch = reader.Read(SingletonGroups({begin, begin + count}));
        batch.streams = writer.streams() && ids == EdgeIds::kPositions;
        writer.WriteEdges(order_.graph(), ids, {begin, count}, [&](Acc* rows) {
          if (is_dot) return vector::DotRuns(ForDots(batch), rows);
          vector::ReduceGroups(batch, Reducer::kSum, rows, nullptr);
        });
      }
    });
  }

 private:
  void ReduceRows() const {
    ReduceHubs(ForEachBatch(order_, EdgeGrain(width_), [&](BatchCursor& cursor) {
      MessageReader<T> reader(plan_);
      RowWriter<T> writer = MakeWriter(plan_.broadcast.run_length);
      while (cursor.Next(writer.is_direct() ? kBatchSize : writer.MaxRows(kBatchSize))) {
        const int64_t first = cursor.first_group;
        EdgeBatch batch = reader.Read(cursor);
        batch.divisors = divisors_ ? divisors_ + first : nullptr;
        batch.streams = writer.streams();
        writer.WriteConsecutive(first, cursor.num_groups, [&](Acc* rows) {
          vector::ReduceGroups(batch, args_.reducer, rows, RowOrNull(args_.argmax, first));
        });
      }
    }));
  }

  // The vector code expects rhs to be the operand whose row stays the same from edge to edge.
  EdgeBatch ForDots(EdgeBatch batch) const {
    if (args_.message.lhs.target == Target::kDestination) std::swap(batch.lhs, batch.rhs);
    if (!plan_.has_factors()) batch.factors = nullptr;
    return batch;
  }

  RowWriter<T> MakeWriter(int64_t run_length) const {
    return {plan_.broadcast, run_length, args_.out.array, args_.terms.denominator,
            args_.out_stride};
  }

  void ReduceHubs(const Hubs& hubs) const {
    if (hubs.groups.empty()) return;
    const Buffer<Acc> values(hubs.pieces.size() * width_);
    const auto argmax = args_.argmax ? Buffer<uint32_t>(values.size()) : Buffer<uint32_t>();
    ParallelFor(hubs.pieces.size(), EdgeGrain(width_) / kBatchSize, [&](int64_t i, int64_t end) {
      for (MessageReader<T> reader(plan_); i < end; ++i) {
        vector::ReduceGroups(reader.Read(hubs.PieceAt(i)), args_.reducer, &values[i * width_],
                             RowOrNull(argmax.data(), i));
      }
    });

    ParallelFor(hubs.groups.size(), EdgeGrain(width_) / 16, [&](int64_t i, int64_t end) {
      for (RowWriter<T> writer = MakeWriter(plan_.broadcast.run_length); i < end; ++i) {
        const int64_t group = hubs.groups[i], first = hubs.first_piece[i];
        writer.WriteConsecutive(group, 1, [&](Acc* row) {
          MergePieces(&values[first * width_], RowOrNull(argmax.data(), first),
                      hubs.first_piece[i + 1] - first, row, RowOrNull(args_.argmax, group));
          for (int64_t k = 0; divisors_ && k < width_; ++k) row[k] /= divisors_[group];
        });
      }
    });
  }

  void MergePieces(const Acc* values, const uint32_t* argmax, int64_t count, Acc* row,
                   uint32_t* row_argmax) const {
    std::copy_n(values, width_, row);
    if (argmax) std::copy_n(argmax, width_, row_argmax);
    for (int64_t piece = 1; piece < count; ++piece) {
      const Acc* next = values + piece * width_;
      if (args_.reducer == Reducer::kSum) {
        for (int64_t k = 0; k < width_; ++k) row[k] += next[k];
        continue;
      }
      for (int64_t k = 0; k < width_; ++k) {
        if (!IsNewExtremum(args_.reducer, next[k], row[k])) continue;
        row[k] = next[k];
        if (argmax) row_argmax[k] = argmax[piece * width_ + k];
      }
    }
  }

  uint32_t* RowOrNull(uint32_t* rows, int64_t row) const {
    return rows ? rows + row * width_ : nullptr;
  }

  const EdgeOrder& order_;
  const SpmmArgs& args_;
  const MessagePlan<T> plan_;
  const int64_t width_;  // Elements in one message.
  const Acc* const divisors_;
};

void ReduceGroups(const EdgeOrder& order, const SpmmArgs& args) {
  DispatchFloat(args.out.array.dtype,
                [&](auto type) { SpmmRunner<decltype(type)>(order, args).ReduceGroups(); });
}

std::vector<const Array*> EdgeDataOf(const Message& message) {
  std::vector<const Array*> arrays;
  const auto add = [&](const Operand& operand) {
    if (operand.target == Target::kEdge && !operand.is_by_position)
      arrays.push_back(&operand.array);
  };
  add(message.lhs);
  if (message.op != BinaryOp::kCopy) add(message.rhs);
  return arrays;
}

// Ids that equal positions need not be read. Finding that out takes a pass over them, which pays
// over the transpose, where each read is a cache miss, and for a graph that keeps the answer.
void ReduceByNode(const Csr& graph, const SpmmArgs& args) {
  const std::vector<const Array*> edge_data = EdgeDataOf(args.message);
  const auto is_by_position = [&](const Array* data) {
    return data->rows() == graph.num_edges && AreIdsPositions(graph, *data);
  };
  const bool skips_ids = !edge_data.empty() && !graph.has_weights() &&
                         (args.out.target == Target::kSource || graph.prepared->is_kept()) &&
                         std::all_of(edge_data.begin(), edge_data.end(), is_by_position);
  const Csr read = skips_ids ? graph.ByPosition() : graph;
  EdgeOrder order = EdgeOrder::ByNode(read, args.out.target);
  for (const Array* data : edge_data) order.PrepareEdgeIds(*data);
  ReduceGroups(order, args);
}

void Run(const Csr& graph, const SpmmArgs& args, bool sums_repeated_ids = true) {
  CheckIndptr(graph);
  const Message& message = args.message;
  const Array& out = args.out.array;
  if (out.width() == 0) return;
  const bool has_empty_rows = message.lhs.array.width() == 0 ||
                              (message.op != BinaryOp::kCopy && message.rhs.array.width() == 0);
  if (has_empty_rows) return Clear(out);
  if (args.out.target != Target::kEdge) return ReduceByNode(graph, args);

  const EdgeIds ids =
      (sums_repeated_ids ? ClassifyEdgeIds : DistinctEdgeIds)(args.out.Indexing(graph), out);
  if (ids == EdgeIds::kRepeated) return ReduceGroups(EdgeOrder::ByEdgeId(graph, out), args);
  if (out.rows() > graph.num_edges) Clear(out);
  const EdgeOrder as_stored = EdgeOrder::ByNode(graph, Target::kDestination);
  DispatchFloat(out.dtype,
                [&](auto type) { SpmmRunner<decltype(type)>(as_stored, args).Sddmm(ids); });
}

void Spmm(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
          const GradientTerms& terms) {
  Run(graph, {message, reducer, out, terms});
}

void Sddmm(const Csr& graph, const Message& message, const Array& out) {
  Run(graph, {message, Reducer::kSum, {out, Target::kEdge}}, /*sums_repeated_ids=*/false);
}

void FindArgmax(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
                uint32_t* argmax) {
  Operand discarded = out;
  discarded.array.data = nullptr;
  Run(graph, {message, reducer, discarded, {}, argmax});
}

const OnCpu kSpmm(mxdgl::Spmm, Spmm);
const OnCpu kSddmm(mxdgl::Sddmm, Sddmm);
const OnCpu kFindArgmax(mxdgl::FindArgmax, FindArgmax);

}  // namespace

void WeightedSum(const EdgeOrder& order, const Operand& features,
                 const std::function<WeightFunction()>& make_weights, const Array& out) {
  Message copy;
  copy.lhs = features;
  ReduceGroups(order, {copy, Reducer::kSum, {out, order.grouped_by()}, {}, nullptr, make_weights});
}

}  // namespace mxdgl::cpu
