// Both directions are a WeightedSum whose weights are computed as each batch needs them. Backward
// runs over the transpose, and finds the gradients of the scores on the way, while the rows that it
// gathers for the features' gradient are in the cache.
#include "kernel/graph_attention.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "kernel/cpu/buffer.h"
#include "kernel/cpu/isa.h"
#include "kernel/cpu/softmax.h"
#include "kernel/cpu/weighted_sum.h"

namespace mxdgl {

using namespace cpu;

namespace {

// One thread's attention weights, for batches of an order.
template <class T>
class Weights {
 public:
  using Acc = Accumulator<T>;

  Weights(const EdgeOrder& order, const Attention& attention, const Array& statistics)
      : order_(order),
        attention_(attention),
        statistics_(statistics),
        dst_score_{attention.dst_score, Target::kDestination},
        scores_{{attention.src_score, Target::kSource}, &dst_score_, attention.negative_slope},
        reader_(order, scores_) {}

  const Scores& scores() const { return scores_; }
  const BatchRows& sources() const { return reader_.lhs_rows(); }

  void Softmax(RowSpan edges, Acc* weights, Acc* slopes) {
    const ScoreBatch batch = reader_.Read(edges);
    CurrentIsa().kernels->softmax_weights(batch, edges.size(), reader_.rhs_rows().data(),
                                          statistics_.data, weights, slopes);
  }

  void Drop(RowSpan edges, Acc* values) const {
    if (!attention_.dropout.is_active()) return;
    const int64_t heads = attention_.feat.shape[1];
    order_.Run(edges.begin, edges.size()).ForEach([&](int64_t i, int64_t position) {
      attention_.dropout.Apply(position, heads, values + i * heads);
    });
  }

 private:
  const EdgeOrder& order_;
  const Attention& attention_;
  const Array& statistics_;
  const Operand dst_score_;
  const Scores scores_;
  ScoreReader reader_;
};

// For each of `count` pairs of rows of two (rows, heads, width) arrays, a dot product per head.
template <class Acc>
class HeadDots {
 public:
  explicit HeadDots(const Array& like) : ones_(kBatchSize, 1) {
    for (int64_t head = 0; head < like.shape[1]; ++head) starts_.push_back(head * like.shape[2]);
    batch_.dtype = like.dtype;
    batch_.lhs = batch_.rhs = {nullptr, nullptr, like.width(), true, starts_.data()};
    batch_.run_length = like.shape[2];
    batch_.num_runs = like.shape[1];
    batch_.factors = ones_.data();
    batch_.upcoming[0] = batch_.upcoming[1] = starts_.data();
  }

  void operator()(const void* lhs, const BatchRows& lhs_rows, const void* rhs,
                  const BatchRows& rhs_rows, int64_t count, Acc* out) {
    batch_.lhs.data = lhs, batch_.lhs.rows = lhs_rows.data();
    batch_.rhs.data = rhs, batch_.rhs.rows = rhs_rows.data();
    batch_.num_groups = static_cast<int>(count);
    CurrentIsa().kernels->dot_runs(batch_, out);
  }

 private:
  std::vector<Acc> ones_;
  std::vector<int64_t> starts_;
  EdgeBatch batch_ = {};
};

// With w an edge's weight before dropout, d its dropout factor and g the result's gradient, its
// score's gradient is slope * w * (d * dot(g, feat) - dot(g, out)).
template <class T>
class Backward {
 public:
  using Acc = Accumulator<T>;

  Backward(const Csr& graph, const Attention& attention, const Array& statistics,
           const Array& out_grad)
      : graph_(graph),
        attention_(attention),
        statistics_(statistics),
        out_grad_(out_grad),
        heads_(attention.feat.shape[1]),
        by_source_(EdgeOrder::ByNode(graph, Target::kSource)),
        out_dots_(graph.num_rows * heads_),
        edge_grad_(statistics.dtype, {graph.num_edges, heads_, 1}) {}

  void Run(const Array& out, const AttentionGradients& gradients) {
    FindOutDots(out);
    const Temporary unwanted(out.dtype, gradients.feat ? Shape{0} : attention_.feat.shape);
    const auto make_weights = [&]() -> WeightFunction {
      return [this, task = std::make_shared<Task>(*this)](RowSpan edges, const BatchRows& rows,
                                                          void* weights) {
        Visit(*task, edges, rows, static_cast<Acc*>(weights));
      };
    };
    WeightedSum(by_source_, {out_grad_, Target::kDestination}, make_weights,
                gradients.feat ? *gradients.feat : unwanted);
    if (gradients.src_score) SumEdgeGradients({*gradients.src_score, Target::kSource});
    if (gradients.dst_score) SumEdgeGradients({*gradients.dst_score, Target::kDestination});
  }

 private:
  struct Task {
    explicit Task(const Backward& pass)
        : weights(pass.by_source_, pass.attention_, pass.statistics_),
          dot(pass.out_grad_),
          slopes(kBatchSize * pass.heads_),
          dots(kBatchSize * pass.heads_) {}

    Weights<T> weights;
    HeadDots<Acc> dot;
    Buffer<Acc> slopes;
    Buffer<Acc> dots;
  };

  void FindOutDots(const Array& out) {
    const int64_t width = out.width();
    ParallelFor(out.rows(), EdgeGrain(width), [&](int64_t row, int64_t end) {
      for (HeadDots<Acc> dot(out); row < end; row += kBatchSize) {
        dot(out_grad_.As<T>() + row * width, kCounting, out.As<T>() + row * width, kCounting,
            std::min<int64_t>(kBatchSize, end - row), &out_dots_[row * heads_]);
      }
    });
  }

  void Visit(Task& task, RowSpan edges, const BatchRows& destinations, Acc* weights) const {
    task.weights.Softmax(edges, weights, task.slopes.data());
    task.dot(out_grad_.data, destinations, attention_.feat.data, task.weights.sources(),
             edges.size(), task.dots.data());
    task.weights.Drop(edges, task.dots.data());

    const int64_t heads = heads_;
    const EdgeRun run = by_source_.Run(edges.begin, edges.size());
    Acc* const edge_grad = edge_grad_.As<Acc>();
    run.ForEach([&](int64_t i, int64_t position) {
      __builtin_prefetch(&out_dots_[destinations[i + kLookahead] * heads]);
      if (i + kLookahead < run.count) {
        __builtin_prefetch(edge_grad + run.positions[run.begin + i + kLookahead] * heads, 1);
      }
      const Acc* out_dots = &out_dots_[destinations[i] * heads];
      Acc* __restrict gradient = edge_grad + position * heads;
      for (int64_t head = 0, at = i * heads; head < heads; ++head, ++at) {
        gradient[head] = task.slopes[at] * weights[at] * (task.dots[at] - out_dots[head]);
      }
    });
    task.weights.Drop(edges, weights);
  }

  void SumEdgeGradients(const Operand& gradient) const {
    Csr by_position = graph_;
    by_position.dtype = DType::kFloat32;
    const Temporary sums(edge_grad_.dtype, gradient.array.shape);
    Aggregate(by_position, {BinaryOp::kCopy, {edge_grad_, Target::kEdge}, {}}, Reducer::kSum,
              {sums, gradient.target});
    ParallelFor(sums.size(), 4 * kGrain, [&](int64_t begin, int64_t end) {
      CopyConverted(sums.As<Acc>() + begin, end - begin, gradient.array.As<T>() + begin);
    });
  }

  const Csr& graph_;
  const Attention& attention_;
  const Array& statistics_;
  const Array& out_grad_;
  const int64_t heads_;
  const EdgeOrder by_source_;
  const Buffer<Acc> out_dots_;
  const Temporary edge_grad_;  // By position.
};

}  // namespace

void GraphAttention(const Csr& graph, const Attention& attention, const Array& out,
                    const Array& statistics) {
  CheckAllRows(graph);
  if (out.size() == 0) return ZeroFill(statistics.data, statistics.bytes());
  const EdgeOrder order = EdgeOrder::ByNode(graph, Target::kDestination);
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    SoftmaxStatistics(order, Weights<T>(order, attention, statistics).scores(), statistics.data);
    const auto make_weights = [&]() -> WeightFunction {
      return [task = std::make_shared<Weights<T>>(order, attention, statistics)](
                 RowSpan edges, const BatchRows&, void* weights) {
        task->Softmax(edges, static_cast<Accumulator<T>*>(weights), nullptr);
        task->Drop(edges, static_cast<Accumulator<T>*>(weights));
      };
    };
    WeightedSum(order, {attention.feat, Target::kSource}, make_weights, out);
  });
}

void GraphAttentionGradient(const Csr& graph, const Attention& attention, const Array& out,
                            const Array& statistics, const Array& out_grad,
                            const AttentionGradients& gradients) {
  CheckAllRows(graph);
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(graph, attention, statistics, out_grad).Run(out, gradients);
  });
}

}  // namespace mxdgl
