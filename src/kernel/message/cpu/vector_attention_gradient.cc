// The backward pass first goes through the edges by destination, where it finds each weight, its
// score's gradient, and the gradients of destinations and edges. With those two numbers, it then
// gathers the sources' gradients.
#include <algorithm>
#include <memory>
#include <vector>

#include "kernel/core/cpu/pieces.h"
#include "kernel/message/cpu/softmax.h"
#include "kernel/message/cpu/vector_attention_reader.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

template <class T>
class Backward {
 public:
  using Acc = Accumulator<T>;

  Backward(const Csr& graph, const AttentionInputs<T>& in, const Array& statistics,
           const Array& out_grad, const Array* score_grad,
           const VectorAttentionGradients& gradients)
      : graph_(graph),
        in_(in),
        statistics_(statistics),
        out_grad_(Widened(out_grad)),
        score_grad_(score_grad),
        gradients_(gradients),
        heads_(in.heads()),
        num_pieces_(CountPieces(graph.num_edges, EdgeGrain(4 * in.width))),
        out_dots_(graph.num_rows * heads_),
        records_(graph.num_edges * 2 * heads_),
        edge_weight_(gradients.edge_feat ? in.width : 0, in.edge_width) {
    if (gradients.edge_feat) edge_weight_.Read(in.WeightMatrix(), 0, in.width);
  }

  void Run(const Array& out) {
    WriteOutDots(Widened(out));
    ByDestination();
    EdgeOrder order = EdgeOrder::ByNode(graph_, Target::kSource);
    if (const Array* gradient = gradients_.value) {
      RoundInto(Gather(order, out_grad_, kWeight, *gradient), *gradient);
    }
    if (const Array* gradient = gradients_.key) {
      const Array sums = in_.attn ? Gather(order, out_grad_, kWeight, *gradient)
                                  : Gather(order, in_.query, kScoreGradient, *gradient);
      if (in_.attn) AddAdditiveKeyGradients(order, sums);
      RoundInto(sums, *gradient);
    }
  }

 private:
  // An edge's weight after dropout and its score's gradient are adjacent, each for all heads.
  enum Field { kWeight, kScoreGradient };

  // One piece's buffers, and its part of the parameters' gradients.
  struct Task {
    Task(const EdgeOrder& order, const AttentionInputs<T>& in)
        : edges(order, in, kTileRows),
          projected_grad(in.edge_feat ? kTileRows : 1, in.width),
          features_grad(kTileRows, in.edge_width),
          weight_grad(in.edge_width, in.width),
          attn_grad(in.width),
          weights(kTileRows * in.heads()),
          mask(weights.size()),
          score_grads(weights.size()) {}

    AttentionReader<T> edges;
    Tile<Acc> projected_grad;
    Tile<Acc> features_grad;
    Tile<Acc> weight_grad;  // Transposed.
    std::vector<Acc> attn_grad;
    std::vector<Acc> weights;
    std::vector<Acc> mask;
    std::vector<Acc> score_grads;
  };

  template <class Visit>
  static void ForEachTile(RowSpan edges, Visit visit) {
    for (int64_t i = edges.begin; i < edges.end; i += kTileRows)
      visit(RowSpan{i, std::min(i + kTileRows, edges.end)});
  }

  Acc* RecordOf(int64_t position, Field field) const {
    return &records_[(2 * position + field) * heads_];
  }

  void WriteOutDots(const Array& out) const {
    ParallelFor(out.rows(), EdgeGrain(in_.width), [&](int64_t begin, int64_t end) {
      HeadDots dot(out);
      ForEachTile({begin, end}, [&](RowSpan rows) {
        const int64_t at = rows.begin * in_.width;
        dot(out_grad_.As<Acc>() + at, kIota, out.As<Acc>() + at, kIota, rows.size(),
            &out_dots_[rows.begin * heads_]);
      });
    });
  }

  void ByDestination() {
    const EdgeOrder order = EdgeOrder::ByNode(graph_, Target::kDestination);
    const Array sums = gradients_.query ? RoomToCompute(*gradients_.query)
                                        : Scratch(in_.query.dtype, in_.query.shape);
    Clear(sums);
    const Array* features_grad = gradients_.edge_feat;
    // Edges that share an id add up, so they first get a row each.
    const bool ids_repeat =
        features_grad && ClassifyEdgeIds(graph_, *features_grad) == EdgeIds::kRepeated;
    const Array by_position =
        Scratch(kFloatType<T>, {ids_repeat * graph_.num_edges, in_.edge_width});
    if (features_grad && features_grad->rows() > graph_.num_edges) Clear(*features_grad);

    std::vector<std::unique_ptr<Task>> tasks(graph_.num_edges ? num_pieces_ : 0);
    AddInPieces<Acc>(order.offsets(), num_pieces_, sums, [&](Piece<Acc>& piece) {
      Task& task = *(tasks[piece.index] = std::make_unique<Task>(order, in_));
      AttentionReader<T>& edges = task.edges;
      ForEachTile(piece.entries, [&](RowSpan span) {
        edges.Read(span);
        WriteRecords(order, task, span);
        DifferentiateScores(task, [&](int i) { return piece.SumOf(edges.destinations[i]); });
        if (!in_.edge_feat) return;
        const Matrix<Acc> upstream = task.projected_grad.FirstRows(edges.count);
        edges.gemm(edges.features.FirstRows(edges.count).Transposed(), upstream,
                   task.weight_grad.FirstRows(in_.edge_width), span.begin > piece.entries.begin);
        if (!features_grad) return;
        edges.gemm(upstream, edge_weight_.FirstRows(in_.width),
                   task.features_grad.FirstRows(edges.count));
        T* rows = (ids_repeat ? by_position : *features_grad).template As<T>();
        for (int i = 0; i < edges.count; ++i) {
          const int64_t row = ids_repeat ? span.begin + i : edges.ids[i];
          task.features_grad.WriteRow(i, rows + row * in_.edge_width);
        }
      });
    });

    if (gradients_.query) RoundInto(sums, *gradients_.query);
    if (ids_repeat)
      ReorderEdges(graph_, InStorageOrder(by_position), {*features_grad, Target::kEdge});
    AddUp(tasks, gradients_.attn, [](const Task& task, int64_t i) { return task.attn_grad[i]; });
    AddUp(tasks, gradients_.edge_weight, [columns = in_.edge_width](const Task& task, int64_t i) {
      return task.weight_grad.Row(i % columns)[i / columns];
    });
  }

  // With w an edge's weight before dropout, d its dropout factor and g the result's gradient, its
  // score's gradient is w * (d * dot(g, message) - dot(g, out)).
  void WriteRecords(const EdgeOrder& order, Task& task, RowSpan span) const {
    const AttentionReader<T>& edges = task.edges;
    Acc *weights = task.weights.data(), *mask = task.mask.data(), *grads = task.score_grads.data();
    vector::SoftmaxWeights(edges.Scores(), edges.count, edges.destinations.data(), statistics_.data,
                           weights);
    vector::VectorScores(edges.Pairs(edges.RowsOf(out_grad_, edges.destinations), in_.value,
                                     edges.sources, !in_.attn),
                         grads);
    std::fill(task.mask.begin(), task.mask.end(), 1);
    DropByEdge(order, in_.dropout, span, heads_, mask);
    const T* extra = score_grad_ ? score_grad_->As<T>() + span.begin * heads_ : nullptr;
    const Acc scale = static_cast<Acc>(in_.scale);
    for (int64_t i = 0, k = 0; i < edges.count; ++i) {
      const Acc* out_dots = &out_dots_[edges.destinations[i] * heads_];
      Acc* record = RecordOf(span.begin + i, kWeight);
      for (int64_t head = 0; head < heads_; ++head, ++k) {
        const Acc gradient = weights[k] * (mask[k] * grads[k] - out_dots[head]);
        record[heads_ + head] = grads[k] = scale * (extra ? gradient + Widen(extra[k]) : gradient);
        record[head] = weights[k] *= mask[k];
      }
    }
  }

  // Adds to the queries' gradient, and writes that of the projected edge features.
  template <class SumOf>
  void DifferentiateScores(Task& task, SumOf sum_of) const {
    AttentionReader<T>& edges = task.edges;
    const Tile<Acc>& tile = task.projected_grad;
    const Acc* grads = task.score_grads.data();
    if (in_.attn) {
      return vector::AdditiveGradients(edges.Vectors(), grads, edges.SumsAt(sum_of),
                                       task.attn_grad.data(), tile.Row(0));
    }
    vector::AddKeys(edges.Pairs({}, in_.key, edges.sources, true), grads, edges.SumsAt(sum_of));
    if (!in_.edge_feat) return;
    const RowSource query = edges.RowsOf(in_.query, edges.destinations);
    vector::MixRows(edges.Pairs(query, out_grad_, edges.destinations, false), grads,
                    task.weights.data(), edges.SumsAt([&](int i) { return tile.Row(i); }));
  }

  template <class Part>
  static void AddUp(const std::vector<std::unique_ptr<Task>>& tasks, const Array* sum, Part part) {
    ParallelFor(sum ? sum->size() : 0, kGrain / (1 + tasks.size()), [&](int64_t i, int64_t end) {
      for (; i < end; ++i) {
        Acc total = 0;
        for (const auto& task : tasks) total += part(*task, i);
        sum->As<T>()[i] = Narrow<T>(total);
      }
    });
  }

  void ReadRecords(const EdgeOrder& order, RowSpan edges, Field field, Acc* out) const {
    BatchRows positions;
    ReadBatchRows(order, InStorageOrder({}), edges, positions);
    for (int64_t i = 0; i < edges.size(); ++i) {
      __builtin_prefetch(RecordOf(positions[i + kLookahead], field));
      const Acc* record = RecordOf(positions[i], field);
      for (int64_t head = 0; head < heads_; ++head) *out++ = record[head];
    }
  }

  // Each source sums its destinations' `rows`, weighted by a field of the records.
  Array Gather(const EdgeOrder& order, const Array& rows, Field field, const Array& out) const {
    const auto make_weights = [&]() -> WeightFunction {
      return [&](const Batch& batch, const BatchRows&, void* weights) {
        ReadRecords(order, batch.edges, field, static_cast<Acc*>(weights));
        return ComputedRows();
      };
    };
    const Array sums = RoomToCompute(out);
    WeightedSum(order, {rows, Target::kDestination}, make_weights, sums);
    return sums;
  }

  void AddAdditiveKeyGradients(EdgeOrder& order, const Array& sums) const {
    if (in_.edge_feat) order.PrepareEdgeIds(*in_.edge_feat);
    AddInPieces<Acc>(order.offsets(), num_pieces_, sums, [&](Piece<Acc>& piece) {
      AttentionReader<T> edges(order, in_, kTileRows);
      const Buffer<Acc> grads(kTileRows * heads_);
      ForEachTile(piece.entries, [&](RowSpan span) {
        edges.Read(span);
        ReadRecords(order, span, kScoreGradient, grads.data());
        void* const* rows = edges.SumsAt([&](int i) { return piece.SumOf(edges.sources[i]); });
        vector::AdditiveGradients(edges.Vectors(), grads.data(), rows, nullptr, nullptr);
      });
    });
  }

  const Csr& graph_;
  const AttentionInputs<T>& in_;
  const Array& statistics_;
  const Array out_grad_;
  const Array* const score_grad_;
  const VectorAttentionGradients& gradients_;
  const int64_t heads_;
  const int64_t num_pieces_;
  const Buffer<Acc> out_dots_;  // dot(g, out), for each destination and head.
  const Buffer<Acc> records_;
  const Tile<Acc> edge_weight_;
};

void VectorAttentionGradient(const Csr& graph, const VectorAttentionArgs& attention,
                             const Array& out, const Array& statistics, const Array& out_grad,
                             const Array* score_grad, const VectorAttentionGradients& gradients) {
  CheckIndptr(graph);
  DispatchFloat(out.dtype, [&](auto type) {
    const AttentionInputs<decltype(type)> in(attention);
    Backward(graph, in, statistics, out_grad, score_grad, gradients).Run(out);
  });
}

const OnCpu kVectorAttentionGradient(mxdgl::VectorAttentionGradient, VectorAttentionGradient);

}  // namespace
}  // namespace mxdgl::cpu
