#include "kernel/message/edge_softmax.h"

#include "kernel/core/cpu/buffer.h"
#include "kernel/message/cpu/row_writer.h"
#include "kernel/message/cpu/softmax.h"

namespace mxdgl::cpu {
namespace {

template <class T>
void Softmax(const Csr& graph, Target group, const Array& logits, const Array& out) {
  using Acc = Accumulator<T>;
  const int64_t width = logits.width();
  const EdgeIds ids = DistinctEdgeIds(graph, logits);
  if (out.rows() > graph.num_edges) Clear(out);

  const Scores scores = {{logits, Target::kEdge}};
  const EdgeOrder by_group = EdgeOrder::ByNode(graph, group);
  const Buffer<Acc> statistics(by_group.num_groups() * 2 * width);
  SoftmaxStatistics(by_group, ScoreSource::Of(by_group, scores), Groups::kAll, statistics.data());

  const EdgeOrder as_stored = EdgeOrder::ByNode(graph, Target::kDestination);
  const BroadcastPlan whole_rows(out.shape, out.shape, out.shape);
  const Operand nodes = {{}, group};
  ParallelFor(graph.num_edges, EdgeGrain(4 * width), [&](int64_t begin, int64_t end) {
    ScoreReader reader(as_stored, scores);
    RowWriter<T> writer(whole_rows, width, out, nullptr);
    BatchRows groups;
    for (int64_t count; begin < end; begin += count) {
      count = writer.MaxRows(std::min<int64_t>(kBatchSize, end - begin));
      ReadBatchRows(as_stored, nodes, {begin, begin + count}, groups);
      writer.WriteEdges(graph, ids, {begin, count}, [&](Acc* rows) {
        vector::SoftmaxWeights(reader.Read({begin, begin + count}), count, groups.data(),
                               statistics.data(), rows);
      });
    }
  });
}

void EdgeSoftmax(const Csr& graph, Target group, const Array& logits, const Array& out) {
  CheckIndptr(graph);
  if (out.width() == 0) return;
  DispatchFloat(out.dtype, [&](auto type) { Softmax<decltype(type)>(graph, group, logits, out); });
}

// With y the softmax and g its gradient, the logits' gradient is y * (g - group_sum(y * g)).
void EdgeSoftmaxGradient(const Csr& graph, Target group, const Array& out, const Array& out_grad,
                         const Array& logits_grad) {
  Shape shape = out.shape;
  shape[0] = group == Target::kSource ? graph.num_cols : graph.num_rows;
  const Temporary sums(out.dtype, shape);
  const Operand upstream = {out_grad, Target::kEdge};
  Spmm(graph, {BinaryOp::kMul, upstream, {out, Target::kEdge}}, Reducer::kSum, {sums, group}, {});
  Sddmm(graph, {BinaryOp::kSub, upstream, {sums, group}}, logits_grad);
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    const T* softmax = out.As<T>();
    T* gradient = logits_grad.As<T>();
    ParallelFor(out.size(), 4 * kGrain, [=](int64_t i, int64_t end) {
      for (; i < end; ++i) gradient[i] = Narrow<T>(Widen(gradient[i]) * Widen(softmax[i]));
    });
  });
}

const OnCpu kEdgeSoftmax(mxdgl::EdgeSoftmax, EdgeSoftmax);
const OnCpu kEdgeSoftmaxGradient(mxdgl::EdgeSoftmaxGradient, EdgeSoftmaxGradient);

}  // namespace
}  // namespace mxdgl::cpu
