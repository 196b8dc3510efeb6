// Runs the CPU's kernels on seeded graphs, half of them damaged. Every array is an allocation of
// its exact size, so the sanitizers see any stray access.
#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <random>
#include <vector>

#include "check.h"
#include "kernel/core/cpu/isa.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/faults.h"
#include "kernel/dense/batch_norm.h"
#include "kernel/dense/gather_rows.h"
#include "kernel/dense/segment_mm.h"
#include "kernel/message/edge_softmax.h"
#include "kernel/message/graph_attention.h"
#include "kernel/message/relational_spmm.h"
#include "kernel/message/spmm.h"
#include "kernel/message/vector_attention.h"
#include "kernel/sampling/neighbor_sample.h"
#include "kernel/sampling/random_walk.h"
#include "kernel/sampling/sample_edges.h"
#include "kernel/sampling/to_block.h"
#include "kernel/scoring/pairwise.h"
#include "kernel/scoring/ranking_loss.h"
#include "kernel/structure/add_edges.h"
#include "kernel/structure/adjacency.h"
#include "kernel/structure/batch.h"
#include "kernel/structure/degrees.h"
#include "kernel/structure/edge_id.h"
#include "kernel/structure/edges.h"
#include "kernel/structure/from_edges.h"
#include "kernel/structure/graph_compact.h"
#include "kernel/structure/reverse.h"
#include "kernel/structure/scatter_rows.h"
#include "kernel/structure/select_edges.h"
#include "kernel/structure/subgraph.h"
#include "kernel/structure/to_bidirected.h"

namespace {

using namespace mxdgl;

std::mt19937_64 generator(0);

int64_t Below(int64_t bound) { return generator() % bound; }

template <class T>
T OneOf(std::initializer_list<T> options) {
  return options.begin()[Below(options.size())];
}

class Trial {
 public:
  Trial()
      : size_(1 + Below(40)), dtype_(OneOf({DType::kFloat32, DType::kFloat64, DType::kFloat16})) {
    // Large graphs are checked only as they are read, and have hubs.
    const int64_t num_edges = OneOf<int64_t>({0, 5, 90, 90, kAlwaysCheckedSize + 500});
    const Array indptr = Ids(size_ + 1, num_edges + 1), indices = Ids(num_edges, size_),
                ids = Counting(num_edges);
    int64_t* offsets = indptr.As<int64_t>();
    offsets[0] = 0, offsets[size_] = num_edges;
    std::sort(offsets, offsets + size_ + 1);
    std::shuffle(ids.As<int64_t>(), ids.As<int64_t>() + num_edges, generator);
    graph_ = {"graph",  size_,        size_, num_edges, offsets, indices.As<int64_t>(),
              ids.data, DType::kInt64};
    graph_.prepared = std::make_shared<Prepared>(/*is_kept=*/Below(2));

    const Array& victim = *OneOf({&indptr, &indices, &ids});
    is_damaged_ = Below(2) && victim.rows() > 0;
    if (!is_damaged_) return;
    const int64_t limit = &victim == &indices ? size_ : num_edges + (&victim == &indptr);
    victim.As<int64_t>()[Below(victim.rows())] =
        OneOf<int64_t>({-1, limit, int64_t{1} << 32, INT64_MAX, INT64_MIN});
  }

  void Run() {
    const int64_t edges = graph_.num_edges, width = OneOf<int64_t>({1, 2, 7, 16, 35});
    const Array x = Features({size_, 2, width}), weights = Features({edges, 2, 1}),
                scores = Features({size_, 2, 1});
    const Array out = Features(x.shape), x_grad = Features(x.shape),
                weights_grad = Features(weights.shape);
    const Array nodes = Ids(9, size_), all = Counting(size_);

    // These read all of the graph, so they must notice any damage.
    Message message = {OneOf({BinaryOp::kAdd, BinaryOp::kMul, BinaryOp::kDiv}),
                       {x, Target::kSource},
                       {weights, Target::kEdge}};
    const Reducer reducer = OneOf({Reducer::kSum, Reducer::kMax});
    MustNotice([&] { Spmm(graph_, message, reducer, {out, Target::kDestination}, {}); });
    MustNotice([&] {
      SpmmGradient(graph_, message, reducer, {out, Target::kDestination}, &x_grad, &weights_grad);
    });
    MustNotice([&] {
      Sddmm(graph_, {BinaryOp::kMul, {x, Target::kSource}, {x, Target::kDestination}},
            weights_grad);
    });
    MustNotice([&] { EdgeSoftmax(graph_, Target::kSource, weights, weights_grad); });

    const GraphAttentionArgs attention = {x, scores, scores, 0.2, {0.5, generator()}};
    const Array statistics = Room(AccumulatorOf(dtype_), {size_, 2, 2}),
                scores_grad = Features(scores.shape);
    MayNotice([&] { GraphAttention(graph_, attention, out, statistics); });
    MayNotice([&] {
      GraphAttentionGradient(graph_, attention, out, statistics, x,
                             {&x_grad, &scores_grad, &scores_grad});
    });
    MayNotice([&] { Adjacency(graph_, Output(size_, DType::kFloat32)); });
    MayNotice([&] { Reverse(graph_, Below(2), Output(size_)); });
    MayNotice([&] { Degrees(graph_, Target::kSource, nullptr, Counting(size_)); });
    MayNotice([&] { Degrees(graph_, Target::kDestination, &nodes, Counting(9)); });
    MayNotice([&] { EdgeId(graph_, nodes, nodes, true, Counting(9)); });
    MayNotice([&] { Subgraph(graph_, all, Output(size_), Output(size_)); });
    MayNotice([&] { GraphCompact(graph_, all, size_, Output(size_), Output(size_)); });
    MayNotice([&] { CollectSources(nodes, {graph_}, Output(1, DType::kInt8)); });
    MayNotice([&] { RelabelColumns(graph_, all, &graph_, Output(size_)); });

    const Array probability = Features({edges});
    const EdgeDraw draw = {Below(2) == 0, generator(), Below(2) ? &probability : nullptr, nullptr,
                           Below(2) ? &nodes : nullptr};
    MayNotice([&] { SampleEdges(graph_, nodes, draw, OneOf({-1, 0, 3, 99}), 0, Output(9)); });
    MayNotice([&] {
      SampleLayers(graph_, nodes, draw, {{3, 9, Output(9, DType::kInt32)}},
                   Counting(std::min<int64_t>(36, 9 + size_) + 1).As<int64_t>(),
                   Counting(1).As<int64_t>());
    });
    MayNotice([&] {
      NeighborSample(graph_, nullptr, nodes, {3, 2, 12}, generator(),
                     {Counting(12).As<int64_t>(), Output(12), nullptr, nullptr});
    });
    MayNotice([&] {
      RandomWalk({{graph_, probability}}, nodes, {{0}, 0.1, 1, 1, generator()},
                 Room(DType::kInt64, {9, 6}));
    });

    MayNotice([&] {
      RandomWalk({{graph_, probability}}, nodes, {{0}, 0, 0.25, 4, generator()},
                 Room(DType::kInt64, {9, 6}));
    });

    RunEdgeFeatures(x, statistics);
    RunTransforms(nodes, all);
    RunDense(x, nodes);
  }

  static inline int num_refusals = 0;

 private:
  void RunEdgeFeatures(const Array& x, const Array& statistics) {
    const int64_t edges = graph_.num_edges, width = x.shape[2];
    const Array out = Features(x.shape), x_grad = Features(x.shape), other_grad = Features(x.shape);
    const Array edge_feat = Features({edges, 3}), edge_grad = Features(edge_feat.shape);
    const Array matrix = Features({2 * width, 3}), matrix_grad = Features(matrix.shape);
    const Array attn = Features({1, 2, width}), attn_grad = Features(attn.shape);
    const bool is_additive = Below(2);
    VectorAttentionArgs attention = {x, x, x, {}, edge_feat, matrix, 1, 0.2, {0.5, generator()}};
    if (is_additive) attention.attn = attn;
    MustNotice([&] { VectorAttention(graph_, attention, out, statistics, nullptr); });
    MustNotice([&] {
      VectorAttentionGradient(graph_, attention, out, statistics, x, nullptr,
                              {&x_grad, &other_grad, is_additive ? nullptr : &other_grad,
                               is_additive ? &attn_grad : nullptr, &edge_grad, &matrix_grad});
    });

    const Array rows = x.Reshaped({size_, 2 * width}), rows_grad = Features(rows.shape);
    const TypedMessage typed = {rows, Features({3, 2, width, 5}), Ids(edges, 3),
                                Features({edges, 1}), false};
    const Array sums = Features({size_, 10}), weight_grad = Features(typed.weight.shape),
                norm_grad = Features({edges, 1});
    MustNotice([&] { RelationalSpmm(graph_, typed, sums); });
    MustNotice([&] {
      RelationalSpmmGradient(graph_, typed, sums, {&rows_grad, &weight_grad, &norm_grad});
    });

    const Array column = Features({2 * width}), running = Room(statistics.dtype, column.shape);
    const Array saved = Room(statistics.dtype, {2, 2 * width}), normalized = Features(rows.shape);
    std::vector<float> training(64);
    const Normalization normalization = {
        rows,
        column,
        column,
        running,
        running,
        0.9,
        1,
        DropoutSeed({"mode_seed", training.data(), DType::kFloat32, {64}}),
        {{}, {}, Activation::kElu, {0.5, generator()}}};
    BatchNorm(normalization, normalized, saved);
    BatchNormGradient(normalization, normalized, saved, rows, {&rows_grad, nullptr, nullptr});
  }

  void RunTransforms(const Array& nodes, const Array& all) {
    const int64_t edges = graph_.num_edges;
    const Array ids = Ids(std::min<int64_t>(edges, 9), edges), room = Counting(edges);
    const auto list = [&] { return Output(1, DType::kInt8); };
    FromEdges(nodes, nodes, nullptr, {size_, size_}, Output(size_));
    MayNotice([&] { CountIds(graph_); });
    MayNotice([&] { ListEdges(graph_, Counting(edges), Counting(edges), &room); });
    MayNotice([&] { FindEdges(graph_, ids, Counting(9), Counting(9), Counting(9)); });
    MayNotice([&] { AddEdges(graph_, graph_, Output(size_)); });
    MayNotice([&] { ToBidirected(graph_, Output(size_), list()); });
    MayNotice([&] { SelectEdges(graph_, {nullptr, nullptr, &ids, true}, Output(size_), list()); });
    MayNotice([&] { SelectEdges(graph_, {&all, &all, nullptr, false}, Output(size_), list()); });
    MayNotice(
        [&] { BatchGraphs({graph_, graph_}, DType::kInt64, Output(2 * size_), Counting(6)); });
    MayNotice([&] { ScatterRows(graph_, all, Below(2), {size_, size_}, Output(size_)); });
    MayNotice([&] { Unbatch(graph_, {{{0, size_}, {0, size_}, Output(size_)}}, list()); });
    const Array starts = Counting(6).Reshaped({2, 3});
    std::copy_n(Shape{0, 0, 0, size_, size_, edges}.data(), 6, starts.As<int64_t>());
    MayNotice(
        [&] { TakeGraphs(graph_, starts, Ids(2, 1), {2 * size_, 2 * size_}, Output(2 * size_)); });
  }

  void RunDense(const Array& x, const Array& nodes) {
    const int64_t width = x.shape[2];
    const Array rows = Features({9, width}), rows_grad = Features(rows.shape),
                gathered = Features({9, 2, width});
    GatherRows(x, nodes, gathered);
    GatherRowsGradient(nodes, gathered, Features(x.shape));
    const Array pairs = Features({9, 2}), x_grad = Features(x.shape),
                pairs_grad = Features(pairs.shape);
    SegmentMm(pairs, x, nodes, Grouping::kIndices, rows);
    SegmentMmGradient(pairs, x, nodes, Grouping::kIndices, rows, &pairs_grad, &x_grad);

    const Array others = Features({size_, 5, width}), results = Features({size_, 2, 5});
    const Metric metric = OneOf(
        {Metric::kDot, Metric::kL1, Metric::kL2, width % 2 ? Metric::kDot : Metric::kModulus});
    Pairwise(x, others, metric, results);
    PairwiseGradient(x, others, metric, results, results, &x_grad, nullptr);
    RankingLossGradient(Features({9}), rows,
                        {OneOf({Loss::kLogistic, Loss::kMargin, Loss::kSoftmax}), 1, 0},
                        Features({9}), nullptr, &rows_grad);
  }

  void MustNotice(const std::function<void()>& call) { CHECK(MayNotice(call) == is_damaged_); }

  bool MayNotice(const std::function<void()>& call) {
    const std::optional<std::string> message = Refusal(call);
    CHECK(is_damaged_ || !message);
    num_refusals += message.has_value();
    return message.has_value();
  }

  Array Room(DType dtype, const Shape& shape) {
    Array array = {"an array", nullptr, dtype, shape};
    array.data = memory_.emplace_back(array.bytes()).data();
    return array;
  }

  Array Ids(int64_t count, int64_t limit) {
    const Array ids = Room(DType::kInt64, {count});
    for (int64_t i = 0; i < count; ++i) ids.As<int64_t>()[i] = Below(3) ? Below(limit) : 0;
    return ids;
  }

  Array Counting(int64_t count) {
    const Array ids = Room(DType::kInt64, {count});
    std::iota(ids.As<int64_t>(), ids.As<int64_t>() + count, 0);
    return ids;
  }

  Array Features(const Shape& shape) {
    const Array array = Room(dtype_, shape);
    DispatchFloat(dtype_, [&](auto type) {
      using T = decltype(type);
      std::generate_n(array.As<T>(), array.size(), [] { return Narrow<T>(Below(4)); });
    });
    return array;
  }

  CsrAllocator Output(int64_t num_rows, DType dtype = DType::kInt64) {
    return [this, num_rows, dtype](int64_t num_edges) {
      return CsrBuffers{Counting(num_rows + 1).As<int64_t>(), Counting(num_edges).As<int64_t>(),
                        Room(dtype, {num_edges}).data};
    };
  }

  const std::unique_ptr<Device> device_ = OpenCpu();
  const int64_t size_;
  const DType dtype_;
  std::deque<std::vector<char>> memory_;
  Csr graph_;
  bool is_damaged_;
};

}  // namespace

int main() {
  cpu::SelectIsa("baseline");  // Only its vector code is built with the sanitizers.
  for (int i = 0; i < 300; ++i) {
    cpu::SetNumThreads(1 + i % 2);
    Trial().Run();
  }
  CHECK(Trial::num_refusals > 1000);
}
