// Forward and backward reduce each group to a row, and then visit the edges in storage order.
#include "kernel/message/cuda/reduce_groups.h"
#include "kernel/message/cuda/softmax.h"
#include "kernel/message/edge_softmax.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cuda {
namespace {

template <class T>
struct Statistics {
  using State = OnlineSoftmax<Accumulator<T>>;
  static constexpr int kEdgesInFlight = 2;

  __device__ uint32_t ReadEdge(uint32_t position, int64_t) const { return ids(position); }
  __device__ int64_t Locate(int64_t unit) const { return unit; }

  __device__ State Term(uint32_t id, int64_t, int64_t column) const {
    return State::Of(Widen(logits[id * width + column]));
  }

  __device__ static State Empty() { return State::Empty(); }
  __device__ static void Merge(State& state, const State& other) { state.Merge(other); }

  __device__ void Write(const State& state, int64_t group, int64_t column) const {
    statistics[group * width + column] = state;
  }

  EdgeRows ids;
  const T* logits;
  int64_t width;
  State* statistics;
};

// Element i of the edges' rows, as they are stored.
struct EdgeElements {
  struct Places {
    int64_t of_edge;
    int64_t of_group;
  };

  EdgeElements(const CheckedCsr& graph, const EdgeRows& ids, Target group, int64_t width)
      : graph(graph),
        ids(ids),
        destinations(group == Target::kDestination ? Destinations(graph) : nullptr),
        width(width) {}

  __device__ Places operator[](int64_t i) const {
    const int64_t position = i / width, column = i % width;
    const int64_t group = destinations ? destinations[position] : graph.Column(position);
    return {ids(position) * width + column, group * width + column};
  }

  CheckedCsr graph;
  EdgeRows ids;
  const uint32_t* destinations;
  int64_t width;
};

template <class T>
void Forward(const Csr& csr, const CheckedCsr& graph, Target group, const Array& logits,
             const Array& out) {
  const int64_t width = out.width();
  const EdgeRows ids(csr, logits);
  RequireDistinctEdgeIds(csr, ids);
  if (out.rows() > graph.num_edges) Clear(out);

  const EdgeOrder order = EdgeOrder::ByNode(graph, group);
  auto* statistics = Scratch<OnlineSoftmax<Accumulator<T>>>(order.num_groups * width);
  const T* scores = logits.As<T>();
  ReduceGroups(order, width, Statistics<T>{ids, scores, width, statistics});

  const EdgeElements elements(graph, ids, group, width);
  T* weights = out.As<T>();
  ForEach(graph.num_edges * width, [=] __device__(int64_t i) {
    const auto at = elements[i];
    weights[at.of_edge] = Narrow<T>(statistics[at.of_group].Weight(Widen(scores[at.of_edge])));
  });
}

// With y the softmax and g its gradient, the logits' gradient is y * (g - group_sum(y * g)).
template <class T>
void Backward(const Csr& csr, Target group, const Array& out, const Array& out_grad,
              const Array& logits_grad) {
  Shape shape = out.shape;
  shape[0] = group == Target::kSource ? csr.num_cols : csr.num_rows;
  const Array sums = Scratch(out.dtype, shape);
  Spmm(csr, {BinaryOp::kMul, {out_grad, Target::kEdge}, {out, Target::kEdge}}, Reducer::kSum,
       {sums, group}, {});
  if (out.rows() > csr.num_edges) Clear(logits_grad);

  const EdgeElements elements(CheckIndptrEnds(csr), EdgeRows(csr, out), group, out.width());
  const T *y = out.As<T>(), *g = out_grad.As<T>(), *means = sums.As<T>();
  T* gradient = logits_grad.As<T>();
  ForEach(csr.num_edges * out.width(), [=] __device__(int64_t i) {
    const auto at = elements[i];
    gradient[at.of_edge] =
        Narrow<T>(Widen(y[at.of_edge]) * (Widen(g[at.of_edge]) - Widen(means[at.of_group])));
  });
}

void EdgeSoftmax(const Csr& csr, Target group, const Array& logits, const Array& out) {
  const CheckedCsr graph = CheckIndptr(csr);
  if (out.width() == 0) return;
  DispatchFloat(out.dtype,
                [&](auto type) { Forward<decltype(type)>(csr, graph, group, logits, out); });
}

void EdgeSoftmaxGradient(const Csr& graph, Target group, const Array& out, const Array& out_grad,
                         const Array& logits_grad) {
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(graph, group, out, out_grad, logits_grad);
  });
}

const OnCuda kEdgeSoftmax(mxdgl::EdgeSoftmax, EdgeSoftmax);
const OnCuda kEdgeSoftmaxGradient(mxdgl::EdgeSoftmaxGradient, EdgeSoftmaxGradient);

}  // namespace
}  // namespace mxdgl::cuda
