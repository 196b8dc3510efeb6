// Forward is one gather, in which each lane keeps the online softmax of its head and its part of
// the sum. Backward is one gather for each end of the edges, and stores nothing for an edge.
//
// With w an edge's weight before dropout, d its dropout factor and g the result's gradient, its
// score's gradient is slope * w * (d * dot(g, feat) - dot(g, out)). That is linear in the first dot
// product, so each lane sums its part over the edges, and a head's lanes are added only once.
#include "kernel/core/cuda/pack.h"
#include "kernel/message/cuda/reduce_groups.h"
#include "kernel/message/cuda/softmax.h"
#include "kernel/message/graph_attention.h"

namespace mxdgl::cuda {
namespace {

// A product that no FMA fuses with the subtraction of the maximum, where the rounding error of a
// huge score would become the exponent.
__device__ float RoundedProduct(float a, float b) { return __fmul_rn(a, b); }
__device__ double RoundedProduct(double a, double b) { return __dmul_rn(a, b); }

// The inputs and indexing that the forward and backward reductions share.
template <class P>
struct Heads {
  using T = typename P::Stored;
  using Acc = typename P::Acc;

  struct Edge {
    uint32_t source;
    uint32_t destination;
    uint32_t position;
    uint32_t id;  // Only with edge scores.
  };

  struct Place {
    int64_t offset;
    uint32_t head;
    bool is_first;  // Whether this is the first unit of its head.
  };

  Heads(const Csr& graph, const EdgeOrder& order, const GraphAttentionArgs& attention)
      : order(order),
        feat(attention.feat.As<T>()),
        src_score(attention.src_score.As<T>()),
        dst_score(attention.dst_score.As<T>()),
        edge_score(attention.edge_score ? attention.edge_score->As<T>() : nullptr),
        ids(attention.edge_score ? EdgeRows(graph, *attention.edge_score) : EdgeRows()),
        num_heads(attention.feat.shape[1]),
        head_units(attention.feat.shape[2] / P::kSize),
        width(attention.feat.width()),
        negative_slope(static_cast<Acc>(attention.negative_slope)),
        dropout(attention.dropout) {}

  MXDGL_HOST_DEVICE int64_t num_units() const { return num_heads * head_units; }

  __device__ Edge ReadEdge(uint32_t position, int64_t group) const {
    return {order.Node(Target::kSource, position, group),
            order.Node(Target::kDestination, position, group), position,
            edge_score ? ids(position) : 0};
  }

  __device__ Acc Sum(Edge edge, Acc destination, uint32_t head) const {
    const Acc sum = Widen(src_score[edge.source * num_heads + head]) + destination;
    return edge_score ? sum + Widen(edge_score[edge.id * num_heads + head]) : sum;
  }

  __device__ Place Locate(int64_t unit) const {
    return {unit * P::kSize, static_cast<uint32_t>(unit / head_units), unit % head_units == 0};
  }

  __device__ Acc LeakyRelu(Acc x) const { return x > 0 ? x : RoundedProduct(x, negative_slope); }

  __device__ Acc DropoutMask(uint32_t position, uint32_t head) const {
    return dropout.Resolved().Factor<Acc>(position, head);
  }

  EdgeOrder order;
  const T* feat;
  const T* src_score;
  const T* dst_score;
  const T* edge_score;
  EdgeRows ids;
  int64_t num_heads;
  int64_t head_units;
  int64_t width;
  Acc negative_slope;
  Dropout dropout;
};

template <class P>
struct WeightedSum : Heads<P> {
  using typename Heads<P>::Acc;
  using typename Heads<P>::Edge;
  using typename Heads<P>::Place;
  static constexpr int kEdgesInFlight = 2;

  struct State {
    typename P::Values sum;
    OnlineSoftmax<Acc> softmax;
  };

  __device__ State Term(Edge edge, int64_t group, const Place& place) const {
    const Heads<P>& in = *this;
    const Acc own = Widen(in.dst_score[group * in.num_heads + place.head]);
    State term = {P::Load(in.feat + edge.source * in.width + place.offset),
                  OnlineSoftmax<Acc>::Of(in.LeakyRelu(in.Sum(edge, own, place.head)))};
    const Acc mask = in.DropoutMask(edge.position, place.head);
    for (int i = 0; i < P::kSize; ++i) term.sum[i] *= mask;
    return term;
  }

  __device__ static State Empty() { return {{}, OnlineSoftmax<Acc>::Empty()}; }

  __device__ static void Merge(State& state, const State& other) {
    const auto scales = state.softmax.Merge(other.softmax);
    for (int i = 0; i < P::kSize; ++i) {
      state.sum[i] = state.sum[i] * scales.own + other.sum[i] * scales.other;
    }
  }

  __device__ void Write(State state, int64_t group, int64_t unit) const {
    const Heads<P>& in = *this;
    const Place place = in.Locate(unit);
    for (int i = 0; i < P::kSize; ++i) state.sum[i] = state.softmax.Normalize(state.sum[i]);
    P::Store(state.sum, out + group * in.width + place.offset);
    if (!place.is_first) return;
    Acc* own = statistics + 2 * group * in.num_heads + place.head;
    own[0] = state.softmax.maximum;
    own[in.num_heads] = state.softmax.sum;
  }

  typename P::Stored* out;
  Acc* statistics;
};

// All that an edge needs of its destination's head, in one load.
template <class Acc>
struct alignas(kLoadBytes) Record {
  OnlineSoftmax<Acc> softmax;
  Acc score;
  Acc out_dot;
};

template <class P>
struct Gradients : Heads<P> {
  using typename Heads<P>::Acc;
  using typename Heads<P>::Edge;
  using typename Heads<P>::Place;
  static constexpr int kEdgesInFlight = 2;

  struct State {
    typename P::Values feat;
    Acc score;
  };

  __device__ State Term(Edge edge, int64_t, const Place& place) const {
    const Heads<P>& in = *this;
    const int64_t source = edge.source, destination = edge.destination;
    const auto feat = P::Load(in.feat + source * in.width + place.offset);
    auto upstream = P::Load(out_grad + destination * in.width + place.offset);
    const Record<Acc> record = records[destination * in.num_heads + place.head];

    const Acc sum = in.Sum(edge, record.score, place.head);
    const Acc weight = record.softmax.Weight(in.LeakyRelu(sum));
    const Acc mask = in.DropoutMask(edge.position, place.head);
    Acc dot = 0;
    for (int i = 0; i < P::kSize; ++i) {
      dot += upstream[i] * feat[i];
      upstream[i] *= weight * mask;
    }
    const Acc slope = sum > 0 ? 1 : in.negative_slope;
    return {upstream, slope * weight * (mask * dot - (place.is_first ? record.out_dot : 0))};
  }

  __device__ static State Empty() { return {}; }

  __device__ static void Merge(State& state, const State& other) {
    for (int i = 0; i < P::kSize; ++i) state.feat[i] += other.feat[i];
    state.score += other.score;
  }

  __device__ void Write(const State& state, int64_t group, int64_t unit) const {
    if (feat_grad) P::Store(state.feat, feat_grad + group * this->width + unit * P::kSize);
    score_parts[group * this->num_units() + unit] = state.score;
  }

  const typename P::Stored* out_grad;
  const Record<Acc>* records;
  typename P::Stored* feat_grad;
  Acc* score_parts;
};

template <class P>
void Forward(const Csr& csr, const CheckedCsr& graph, const GraphAttentionArgs& attention,
             const Array& out, const Array& statistics) {
  const Heads<P> heads(csr, EdgeOrder::ByNode(graph, Target::kDestination), attention);
  ReduceGroups(
      heads.order, heads.num_units(),
      WeightedSum<P>{heads, out.As<typename P::Stored>(), statistics.As<typename P::Acc>()});
}

template <class T>
const Record<Accumulator<T>>* WriteRecords(const Array& dst_score, const Array& out,
                                           const Array& statistics, const Array& out_grad) {
  using Acc = Accumulator<T>;
  const int64_t heads = out.shape[1], depth = out.shape[2];
  const T *scores = dst_score.As<T>(), *results = out.As<T>(), *upstream = out_grad.As<T>();
  const Acc* softmaxes = statistics.As<Acc>();
  auto* records = Scratch<Record<Acc>>(out.rows() * heads);
  ForEach(out.rows() * heads, [=] __device__(int64_t i) {
    Acc dot = 0;
    for (int64_t k = i * depth; k < (i + 1) * depth; ++k)
      dot += Widen(upstream[k]) * Widen(results[k]);
    const Acc* softmax = softmaxes + i / heads * heads + i;
    records[i] = {{softmax[0], softmax[heads]}, Widen(scores[i]), dot};
  });
  return records;
}

// The gradients that belong to one end of the edges, or to their ids. Either may be null.
template <class P>
void GatherGradients(const Csr& csr, const CheckedCsr& graph, Target end,
                     const GraphAttentionArgs& attention, const Array& out_grad,
                     const Record<typename P::Acc>* records, const Array* feat_grad,
                     const Array* score_grad) {
  using T = typename P::Stored;
  using Acc = typename P::Acc;
  if (!feat_grad && !score_grad) return;
  const ScratchScope scope;
  const EdgeRows ids = end == Target::kEdge ? EdgeRows(csr, *score_grad) : EdgeRows();
  const EdgeOrder order =
      end == Target::kEdge
          ? EdgeOrder::ByEdgeId(graph, ids, graph.kept && AreEdgeIdsDistinct(csr, ids))
          : EdgeOrder::ByNode(graph, end);
  const Heads<P> heads(csr, order, attention);
  Acc* parts = Scratch<Acc>(heads.order.num_groups * heads.num_units());
  ReduceGroups(heads.order, heads.num_units(),
               Gradients<P>{heads, out_grad.As<T>(), records,
                            feat_grad ? feat_grad->As<T>() : nullptr, parts});
  if (!score_grad) return;
  const int64_t count = heads.head_units;
  T* gradient = score_grad->As<T>();
  ForEach(score_grad->size(), [=] __device__(int64_t i) {
    Acc sum = 0;
    for (int64_t k = 0; k < count; ++k) sum += parts[i * count + k];
    gradient[i] = Narrow<T>(sum);
  });
}

void GraphAttention(const Csr& csr, const GraphAttentionArgs& attention, const Array& out,
                    const Array& statistics) {
  const CheckedCsr graph = CheckIndptr(csr);
  if (out.size() == 0) return Clear(statistics);
  DispatchPacking(out.dtype, out.shape[2], {attention.feat.data, out.data}, [&](auto packing) {
    Forward<decltype(packing)>(csr, graph, attention, out, statistics);
  });
}

void GraphAttentionGradient(const Csr& csr, const GraphAttentionArgs& attention, const Array& out,
                            const Array& statistics, const Array& out_grad,
                            const AttentionGradients& gradients) {
  const CheckedCsr graph = CheckIndptr(csr);
  const void* feat_grad = gradients.feat ? gradients.feat->data : nullptr;
  DispatchPacking(
      out.dtype, out.shape[2], {attention.feat.data, out_grad.data, feat_grad}, [&](auto packing) {
        using P = decltype(packing);
        const auto* records =
            WriteRecords<typename P::Stored>(attention.dst_score, out, statistics, out_grad);
        GatherGradients<P>(csr, graph, Target::kSource, attention, out_grad, records,
                           gradients.feat, gradients.src_score);
        GatherGradients<P>(csr, graph, Target::kDestination, attention, out_grad, records, nullptr,
                           gradients.dst_score);
        GatherGradients<P>(csr, graph, Target::kEdge, attention, out_grad, records, nullptr,
                           gradients.edge_score);
      });
}

const OnCuda kGraphAttention(mxdgl::GraphAttention, GraphAttention);
const OnCuda kGraphAttentionGradient(mxdgl::GraphAttentionGradient, GraphAttentionGradient);

}  // namespace
}  // namespace mxdgl::cuda
