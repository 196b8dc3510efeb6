// Forward and backward are each a WeightedSum whose weights are computed batch by batch. Backward
// runs over the transpose, and finds the gradients of the scores on the way, while the rows that it
// gathers for the features' gradient are in the cache.
#include "kernel/message/graph_attention.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/widened.h"
#include "kernel/message/cpu/softmax.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

template <class Acc>
void Forward(const Csr& graph, const GraphAttentionArgs& attention, const Array& out,
             Acc* statistics) {
  const EdgeOrder order = EdgeOrder::ByNode(graph, Target::kDestination);
  const Operand dst_score = {attention.dst_score, Target::kDestination};
  const Operand edge_score = {attention.edge_score.value_or(Array()), Target::kEdge};
  const Scores scores = {{attention.src_score, Target::kSource},
                         &dst_score,
                         attention.negative_slope,
                         attention.edge_score ? &edge_score : nullptr};
  const ScoreSource source = ScoreSource::Of(order, scores);

  // Hubs span batches, so they need a first pass. Other groups get their statistics below.
  SoftmaxStatistics(order, source, Groups::kHubs, statistics);
  const auto make_weights = [&]() -> WeightFunction {
    return [&, read = source.make_reader()](const Batch& batch, const BatchRows&, void* weights) {
      AttentionWeights(order, batch, read(batch.edges), statistics, weights);
      DropByEdge(order, attention.dropout, batch.edges, source.width, static_cast<Acc*>(weights));
      return ComputedRows();
    };
  };
  WeightedSum(order, {attention.feat, Target::kSource}, make_weights, out);
}

template <class T>
class Backward {
 public:
  using Acc = Accumulator<T>;

  Backward(const Csr& graph, const GraphAttentionArgs& attention, const Array& out_grad)
      : graph_(graph),
        attention_(attention),
        out_grad_(out_grad),
        heads_(attention.feat.shape[1]),
        edge_score_{attention.edge_score.value_or(Array()), Target::kEdge},
        src_scores_{{attention.src_score, Target::kSource},
                    nullptr,
                    attention.negative_slope,
                    attention.edge_score ? &edge_score_ : nullptr},
        by_source_(EdgeOrder::ByNode(graph, Target::kSource)),
        records_(graph.num_rows * kRecordFields * heads_),
        edge_grad_(AccumulatorOf(out_grad.dtype), {graph.num_edges, heads_, 1}) {
    if (attention.edge_score) by_source_.PrepareEdgeIds(*attention.edge_score);
  }

  void Run(const Array& out, const Array& statistics, const AttentionGradients& gradients) {
    WriteRecords(out, statistics.As<Acc>());
    const Temporary unwanted(out.dtype, gradients.feat ? Shape{0} : attention_.feat.shape);
    const auto make_weights = [&]() -> WeightFunction {
      return [this, task = std::make_shared<Task>(*this)](const Batch& batch, const BatchRows& rows,
                                                          void* weights) {
        Visit(*task, batch.edges, rows, weights);
        return ComputedRows();
      };
    };
    WeightedSum(by_source_, {out_grad_, Target::kDestination}, make_weights,
                gradients.feat ? *gradients.feat : unwanted);
    if (gradients.src_score) SumEdgeGradients({*gradients.src_score, Target::kSource});
    if (gradients.dst_score) SumEdgeGradients({*gradients.dst_score, Target::kDestination});
    if (gradients.edge_score) SumEdgeGradients({*gradients.edge_score, Target::kEdge});
  }

 private:
  struct Task {
    explicit Task(const Backward& pass)
        : reader(pass.by_source_, pass.src_scores_),
          dot(pass.out_grad_),
          dots(kBatchSize * pass.heads_),
          mask(kBatchSize * pass.heads_, 1) {}

    ScoreReader reader;
    HeadDots dot;
    Buffer<Acc> dots;
    std::vector<Acc> mask;
    BatchRows positions = {};
  };

  void WriteRecords(const Array& out, const Acc* statistics) {
    const int64_t width = out.width();
    ParallelFor(out.rows(), EdgeGrain(width), [&](int64_t row, int64_t end) {
      HeadDots dot(out);
      const Buffer<Acc> dots(kBatchSize * heads_);
      while (row < end) {
        const int64_t count = std::min<int64_t>(kBatchSize, end - row);
        dot(out_grad_.As<T>() + row * width, kIota, out.As<T>() + row * width, kIota, count,
            dots.data());
        for (int64_t i = 0; i < count; ++i, ++row) {
          Acc* record = &records_[row * kRecordFields * heads_];
          CopyConverted(attention_.dst_score.As<T>() + row * heads_, heads_,
                        record + kRecordScore * heads_);
          std::copy_n(statistics + row * 2 * heads_, 2 * heads_, record + kRecordMaximum * heads_);
          std::copy_n(&dots[i * heads_], heads_, record + kRecordOutDot * heads_);
        }
      }
    });
  }

  void Visit(Task& task, RowSpan edges, const BatchRows& destinations, void* weights) const {
    const ScoreBatch scores = task.reader.Read(edges);
    task.dot(out_grad_.data, destinations, attention_.feat.data, task.reader.lhs_rows(),
             edges.size(), task.dots.data());
    if (attention_.dropout.is_active()) {
      std::fill_n(task.mask.data(), edges.size() * heads_, 1);
      DropByEdge(by_source_, attention_.dropout, edges, heads_, task.mask.data());
    }
    ReadPositions(by_source_.Run(edges.begin, edges.size()), task.positions.data());
    vector::AttentionGradients(
        scores, {static_cast<int>(edges.size()), destinations.data(), task.positions.data(),
                 records_.data(), task.dots.data(), task.mask.data(), weights, edge_grad_.data});
  }

  void SumEdgeGradients(const Operand& gradient) const {
    const Array sums = RoomToCompute(gradient.array);
    Spmm(graph_, {BinaryOp::kCopy, InStorageOrder(edge_grad_), {}}, Reducer::kSum,
         {sums, gradient.target}, {});
    RoundInto(sums, gradient.array);
  }

  const Csr& graph_;
  const GraphAttentionArgs& attention_;
  const Array& out_grad_;
  const int64_t heads_;
  const Operand edge_score_;
  const Scores src_scores_;
  EdgeOrder by_source_;
  const Buffer<Acc> records_;
  const Temporary edge_grad_;  // Indexed by edge position.
};

void GraphAttention(const Csr& graph, const GraphAttentionArgs& attention, const Array& out,
                    const Array& statistics) {
  CheckIndptr(graph);
  if (out.size() == 0) return Clear(statistics);
  DispatchFloat(out.dtype, [&](auto type) {
    Forward(graph, attention, out, statistics.As<Accumulator<decltype(type)>>());
  });
}

void GraphAttentionGradient(const Csr& graph, const GraphAttentionArgs& attention, const Array& out,
                            const Array& statistics, const Array& out_grad,
                            const AttentionGradients& gradients) {
  CheckIndptr(graph);
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(graph, attention, out_grad).Run(out, statistics, gradients);
  });
}

const OnCpu kGraphAttention(mxdgl::GraphAttention, GraphAttention);
const OnCpu kGraphAttentionGradient(mxdgl::GraphAttentionGradient, GraphAttentionGradient);

}  // namespace
}  // namespace mxdgl::cpu
