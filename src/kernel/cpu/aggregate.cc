// Every output row is produced by one thread from the edges grouped under it, so there are no
// atomics and no order that depends on scheduling. Work is split by edges. A hub, which is a group
// longer than a batch, is cut at fixed places and its pieces are merged in order.
#include "kernel/aggregate.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/isa.h"
#include "kernel/cpu/message_reader.h"
#include "kernel/cpu/row_writer.h"

namespace mxdgl {

using namespace cpu;

namespace {

struct Job {
  const Message& message;
  Reducer reducer;
  const Operand& out;
  GradientTerms terms;
  uint32_t* winners;
};

template <class T>
class Aggregation {
 public:
  using Acc = Accumulator<T>;

  Aggregation(const EdgeOrder& order, const Job& job)
      : order_(order),
        job_(job),
        plan_(order, job.message, job.out.array.shape),
        width_(plan_.broadcast.run_length * plan_.broadcast.num_runs),
        grain_(kGrain / (1 + width_ / 16)) {}

  // One output row for each group of the order.
  void ReduceGroups() {
    std::mutex mutex;
    std::vector<int64_t> hubs;
    ParallelForRows(order_.offsets(), order_.num_groups(), grain_, [&](int64_t begin, int64_t end) {
      const std::vector<int64_t> skipped = ReduceShortGroups(begin, end);
      const std::lock_guard lock(mutex);
      hubs.insert(hubs.end(), skipped.begin(), skipped.end());
    });
    if (!hubs.empty()) ReduceHubs(hubs);
  }

  // One output row for each edge. No two may share an id.
  void MapEdges(EdgeIds ids) {
    static constexpr auto kOneEdgeEach = [] {
      std::array<uint32_t, kBatchSize + 1> offsets = {};
      for (uint32_t i = 0; i < offsets.size(); ++i) offsets[i] = i;
      return offsets;
    }();
    const BroadcastPlan& broadcast = plan_.broadcast;
    const bool is_dot = plan_.op == BinaryOp::kMul && broadcast.lhs.steps && broadcast.rhs.steps &&
                        !broadcast.out.steps && !job_.terms.winners;

    ParallelFor(order_.graph().num_edges, grain_, [&](int64_t begin, int64_t end) {
      MessageReader<T> reader = MakeReader();
      RowWriter<T> writer = MakeWriter(is_dot ? 1 : broadcast.run_length);
      for (int64_t count; begin < end; begin += count) {
        count = writer.MaxRows(std::min<int64_t>(kBatchSize, end - begin));
        EdgeBatch batch = Grouped(reader.Read(begin, begin + count), count, kOneEdgeEach.data());
        batch.streams = writer.streams() && ids == EdgeIds::kPositions;
        const auto compute = [&](Acc* rows) {
          if (is_dot) return kernels_.dot_runs(batch, rows);
          kernels_.reduce_groups(batch, Reducer::kSum, rows, nullptr);
        };
        if (ids == EdgeIds::kPositions) {
          writer.WriteConsecutive(begin, count, compute);
        } else {
          uint32_t rows[kBatchSize];
          ReadEdgeIds(order_.graph(), job_.out.array, {begin, count}, rows);
          writer.WriteScattered(rows, count, compute);
        }
      }
    });
  }

 private:
  MessageReader<T> MakeReader() const {
    return {plan_, job_.out.target, job_.reducer == Reducer::kSum,
            job_.winners || job_.terms.winners};
  }

  RowWriter<T> MakeWriter(int64_t run_length) const {
    return {plan_.broadcast, run_length, job_.out.array, job_.terms.denominator, kernels_};
  }

  EdgeBatch Grouped(EdgeBatch batch, int64_t num_groups, const uint32_t* offsets) const {
    batch.num_groups = static_cast<int>(num_groups);
    batch.offsets = offsets;
    batch.gate = job_.terms.winners;
    return batch;
  }

  // Returns the hubs that it passed over.
  std::vector<int64_t> ReduceShortGroups(int64_t begin, int64_t end) const {
    MessageReader<T> reader = MakeReader();
    RowWriter<T> writer = MakeWriter(plan_.broadcast.run_length);
    const int64_t max_groups = writer.is_direct() ? kBatchSize : writer.MaxRows(kBatchSize);
    const Acc* divisors = plan_.DivisorsOf(job_.out.target);
    std::vector<int64_t> hubs;

    for (int64_t count; begin < end; begin += std::max<int64_t>(count, 1)) {
      const int64_t* offsets = order_.offsets() + begin;
      const int64_t limit = std::min(max_groups, end - begin);
      uint32_t local_offsets[kBatchSize + 1];
      local_offsets[0] = 0;
      for (count = 0; count < limit && offsets[count + 1] - offsets[0] <= kBatchSize; ++count) {
        local_offsets[count + 1] = static_cast<uint32_t>(offsets[count + 1] - offsets[0]);
      }
      if (count == 0) {
        hubs.push_back(begin);
        continue;
      }
      EdgeBatch batch = Grouped(reader.Read(offsets[0], offsets[count]), count, local_offsets);
      batch.divisors = divisors ? divisors + begin : nullptr;
      batch.streams = writer.streams();
      writer.WriteConsecutive(begin, count, [&](Acc* rows) {
        kernels_.reduce_groups(batch, job_.reducer, rows, RowOrNull(job_.winners, begin));
      });
    }
    return hubs;
  }

  void ReduceHubs(const std::vector<int64_t>& hubs) const {
    std::vector<RowSpan> pieces;
    std::vector<int64_t> first_piece = {0};
    for (const int64_t hub : hubs) {
      const int64_t end = order_.offsets()[hub + 1];
      for (int64_t begin = order_.offsets()[hub]; begin < end; begin += kBatchSize) {
        pieces.push_back({begin, std::min(begin + kBatchSize, end)});
      }
      first_piece.push_back(pieces.size());
    }

    const Buffer<Acc> values(pieces.size() * width_);
    const auto winners = job_.winners ? Buffer<uint32_t>(values.size()) : Buffer<uint32_t>();
    ParallelFor(pieces.size(), grain_ / kBatchSize, [&](int64_t begin, int64_t end) {
      MessageReader<T> reader = MakeReader();
      for (int64_t i = begin; i < end; ++i) {
        const uint32_t offsets[] = {0, static_cast<uint32_t>(pieces[i].size())};
        kernels_.reduce_groups(Grouped(reader.Read(pieces[i].begin, pieces[i].end), 1, offsets),
                               job_.reducer, &values[i * width_], RowOrNull(winners.data(), i));
      }
    });

    const Acc* divisors = plan_.DivisorsOf(job_.out.target);
    ParallelFor(hubs.size(), grain_ / 16, [&](int64_t begin, int64_t end) {
      RowWriter<T> writer = MakeWriter(plan_.broadcast.run_length);
      for (int64_t i = begin; i < end; ++i) {
        writer.WriteConsecutive(hubs[i], 1, [&](Acc* row) {
          MergePieces(&values[first_piece[i] * width_], RowOrNull(winners.data(), first_piece[i]),
                      first_piece[i + 1] - first_piece[i], row, RowOrNull(job_.winners, hubs[i]));
          for (int64_t k = 0; divisors && k < width_; ++k) row[k] /= divisors[hubs[i]];
        });
      }
    });
  }

  void MergePieces(const Acc* values, const uint32_t* winners, int64_t count, Acc* row,
                   uint32_t* row_winners) const {
    std::copy_n(values, width_, row);
    if (winners) std::copy_n(winners, width_, row_winners);
    for (int64_t piece = 1; piece < count; ++piece) {
      const Acc* next = values + piece * width_;
      if (job_.reducer == Reducer::kSum) {
        for (int64_t k = 0; k < width_; ++k) row[k] += next[k];
        continue;
      }
      for (int64_t k = 0; k < width_; ++k) {
        const bool loses = job_.reducer == Reducer::kMax ? next[k] <= row[k] : next[k] >= row[k];
        if (loses || std::isnan(row[k])) continue;
        row[k] = next[k];
        if (winners) row_winners[k] = winners[piece * width_ + k];
      }
    }
  }

  uint32_t* RowOrNull(uint32_t* rows, int64_t row) const {
    return rows ? rows + row * width_ : nullptr;
  }

  const VectorKernels& kernels_ = *CurrentIsa().kernels;
  const EdgeOrder& order_;
  const Job& job_;
  const MessagePlan<T> plan_;
  const int64_t width_;  // Of a message.
  const int64_t grain_;  // In edges.
};

void Run(const Csr& graph, const Job& job) {
  CheckAllRows(graph);
  const Message& message = job.message;
  const Array& out = job.out.array;
  if (out.size() == 0) return;
  const bool has_empty_rows = message.lhs.array.width() == 0 ||
                              (message.op != BinaryOp::kCopy && message.rhs.array.width() == 0);
  if (has_empty_rows) return ZeroFill(out.data, out.bytes());

  DispatchFloat(out.dtype, [&](auto type) {
    using Typed = Aggregation<decltype(type)>;
    if (job.out.target != Target::kEdge) {
      return Typed(EdgeOrder::ByNode(graph, job.out.target), job).ReduceGroups();
    }
    const EdgeIds ids = ClassifyEdgeIds(graph, out);
    if (ids == EdgeIds::kRepeated)
      return Typed(EdgeOrder::ByEdgeId(graph, out), job).ReduceGroups();
    if (out.rows() > graph.num_edges) ZeroFill(out.data, out.bytes());
    Typed(EdgeOrder::ByNode(graph, Target::kDestination), job).MapEdges(ids);
  });
}

}  // namespace

void Aggregate(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
               const GradientTerms& terms) {
  Run(graph, {message, reducer, out, terms, nullptr});
}

void FindWinners(const Csr& graph, const Message& message, Reducer reducer, const Operand& out,
                 uint32_t* winners) {
  Operand discarded = out;
  discarded.array.data = nullptr;
  Run(graph, {message, reducer, discarded, {}, winners});
}

}  // namespace mxdgl
