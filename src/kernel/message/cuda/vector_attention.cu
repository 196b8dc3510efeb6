// A thread finds each edge's numbers for one head, and every array of nodes is then a sum over
// groups. Each lane projects the edge features that it needs. Their own gradients are products of
// cuBLAS, on a bounded number of edges at a time.
#include "kernel/dense/bias_activation.h"
#include "kernel/dense/cuda/gemm.h"
#include "kernel/message/cuda/reduce_groups.h"
#include "kernel/message/cuda/softmax.h"
#include "kernel/message/spmm.h"
#include "kernel/message/vector_attention.h"

namespace mxdgl::cuda {
namespace {

// The array to which an edge adds a term: the result, or the gradient of an input.
enum class Sum { kOut, kQuery, kKey, kValue, kAttn, kProjected };

// An edge is known by its position, and `i` is a column of a (heads, depth) row.
template <class T>
struct Edges {
  using Acc = Accumulator<T>;

  Edges(const Csr& csr, const VectorAttentionArgs& in)
      : graph(CheckIndptr(csr)),
        destinations(Destinations(graph)),
        query(in.query.As<T>()),
        key(in.key.As<T>()),
        value(in.value.As<T>()),
        attn(in.attn ? in.attn->As<T>() : nullptr),
        edge_weight(in.edge_weight ? in.edge_weight->As<T>() : nullptr),
        heads(in.heads()),
        depth(in.depth()),
        edge_width(in.edge_feat ? in.edge_feat->width() : 0),
        scale(static_cast<Acc>(in.scale)),
        negative_slope(static_cast<Acc>(in.negative_slope)),
        dropout(in.dropout),
        weights(Scratch<Acc>(csr.num_edges * heads)) {
    const Array rows = Scratch(in.key.dtype, {csr.num_edges, edge_width});
    if (in.edge_feat) ReorderEdges(csr, {*in.edge_feat, Target::kEdge}, InStorageOrder(rows));
    edge_feat = rows.As<T>();
  }

  __device__ Acc At(const T* rows, int64_t row, int64_t i) const {
    return Widen(rows[row * heads * depth + i]);
  }

  __device__ Acc Projected(int64_t edge, int64_t i) const {
    Acc sum = 0;
    for (int64_t k = 0; k < edge_width; ++k)
      sum += Widen(edge_weight[i * edge_width + k]) * Widen(edge_feat[edge * edge_width + k]);
    return sum;
  }

  __device__ Acc Query(int64_t edge, int64_t i) const { return At(query, destinations[edge], i); }
  __device__ Acc Upstream(int64_t edge, int64_t i) const {
    return At(out_grad, destinations[edge], i);
  }

  __device__ Acc Key(int64_t edge, int64_t i) const {
    return At(key, graph.Column(edge), i) + Projected(edge, i);
  }

  __device__ Acc Message(int64_t edge, int64_t i) const {
    return At(value, graph.Column(edge), i) + (attn ? 0 : Projected(edge, i));
  }

  __device__ Acc Slope(Acc x) const { return x > 0 ? 1 : negative_slope; }

  __device__ Acc Score(int64_t edge, int64_t head) const {
    Acc score = 0;
    for (int64_t i = head * depth; i < (head + 1) * depth; ++i) {
      const Acc q = Query(edge, i), k = Key(edge, i);
      score += attn ? Widen(attn[i]) * Slope(q + k) * (q + k) : q * k;
    }
    return scale * score;
  }

  __device__ Acc Weight(const Acc* statistics, int64_t edge, int64_t head, Acc score) const {
    const Acc* own = statistics + 2 * heads * destinations[edge] + head;
    return OnlineSoftmax<Acc>{own[0], own[heads]}.Weight(score);
  }

  __device__ Acc DropoutMask(int64_t edge, int64_t head) const {
    return dropout.Resolved().Factor<Acc>(edge, head);
  }

  __device__ Acc Term(Sum sum, int64_t edge, int64_t i) const {
    const Acc weight = weights[edge * heads + i / depth];
    if (sum == Sum::kOut) return weight * Message(edge, i);
    const Acc through_message = weight * Upstream(edge, i);
    const Acc gradient = score_grads[edge * heads + i / depth];
    if (sum == Sum::kValue) return through_message;
    if (!attn) {
      if (sum == Sum::kQuery) return gradient * Key(edge, i);
      return gradient * Query(edge, i) + (sum == Sum::kProjected ? through_message : 0);
    }
    const Acc input = Query(edge, i) + Key(edge, i), sloped = gradient * Slope(input);
    if (sum == Sum::kAttn) return sloped * input;
    return sloped * Widen(attn[i]) + (sum == Sum::kKey ? through_message : 0);
  }

  CheckedCsr graph;
  const uint32_t* destinations;
  const T *query, *key, *value, *attn, *edge_weight;
  int64_t heads, depth, edge_width;
  Acc scale, negative_slope;
  Dropout dropout;
  Acc* weights;  // After dropout.
  T* edge_feat;  // In storage order.
  const T* out_grad = nullptr;
  Acc* score_grads = nullptr;
};

// What both reductions know of an edge is its position, and of a unit its index.
struct ByPosition {
  static constexpr int kEdgesInFlight = 1;

  __device__ uint32_t ReadEdge(uint32_t position, int64_t) const { return position; }
  __device__ int64_t Locate(int64_t unit) const { return unit; }
};

template <class Acc>
struct Statistics : ByPosition {
  using State = OnlineSoftmax<Acc>;

  __device__ State Term(uint32_t edge, int64_t, int64_t head) const {
    return State::Of(scores[edge * heads + head]);
  }

  __device__ static State Empty() { return State::Empty(); }
  __device__ static void Merge(State& state, const State& other) { state.Merge(other); }

  __device__ void Write(State state, int64_t group, int64_t head) const {
    out[2 * group * heads + head] = state.maximum;
    out[(2 * group + 1) * heads + head] = state.sum;
  }

  const Acc* scores;
  int64_t heads;
  Acc* out;
};

template <class T>
struct Terms : ByPosition {
  using State = Accumulator<T>;

  __device__ State Term(uint32_t edge, int64_t, int64_t i) const {
    return edges.Term(sum, edge, i);
  }
  __device__ static State Empty() { return 0; }
  __device__ static void Merge(State& state, State other) { state += other; }

  __device__ void Write(State state, int64_t group, int64_t i) const {
    out[group * edges.heads * edges.depth + i] = Narrow<T>(state);
  }

  Edges<T> edges;
  Sum sum;
  T* out;
};

template <class T>
void AddTerms(const Edges<T>& edges, const EdgeOrder& order, Sum sum, const Array* out) {
  if (out) ReduceGroups(order, out->width(), Terms<T>{{}, edges, sum, out->As<T>()});
}

template <class T>
void WriteScores(const Edges<T>& edges) {
  ForEach(edges.graph.num_edges * edges.heads, [=] __device__(int64_t i) {
    edges.weights[i] = edges.Score(i / edges.heads, i % edges.heads);
  });
}

template <class T>
void Forward(const Edges<T>& edges, const Array& out, Accumulator<T>* statistics, T* all_weights) {
  using Acc = Accumulator<T>;
  const EdgeOrder order = EdgeOrder::ByNode(edges.graph, Target::kDestination);
  WriteScores(edges);
  ReduceGroups(order, edges.heads, Statistics<Acc>{{}, edges.weights, edges.heads, statistics});
  ForEach(edges.graph.num_edges * edges.heads, [=] __device__(int64_t i) {
    const int64_t edge = i / edges.heads, head = i % edges.heads;
    const Acc weight = edges.Weight(statistics, edge, head, edges.weights[i]);
    if (all_weights) all_weights[i] = Narrow<T>(weight);
    edges.weights[i] = weight * edges.DropoutMask(edge, head);
  });
  AddTerms(edges, order, Sum::kOut, &out);
}

// With w an edge's weight before dropout, d its dropout factor and g the result's gradient, its
// score's gradient is w * (d * dot(g, message) - dot(g, out)).
template <class T>
void WriteScoreGradients(const Edges<T>& edges, const T* out, const Accumulator<T>* statistics,
                         const T* extra) {
  using Acc = Accumulator<T>;
  WriteScores(edges);
  ForEach(edges.graph.num_edges * edges.heads, [=] __device__(int64_t at) {
    const int64_t edge = at / edges.heads, head = at % edges.heads;
    const Acc weight = edges.Weight(statistics, edge, head, edges.weights[at]);
    const Acc mask = edges.DropoutMask(edge, head);
    Acc dot = 0;
    for (int64_t i = head * edges.depth; i < (head + 1) * edges.depth; ++i) {
      const Acc result = edges.At(out, edges.destinations[edge], i);
      dot += edges.Upstream(edge, i) * (mask * edges.Message(edge, i) - result);
    }
    edges.score_grads[at] = edges.scale * (weight * dot + (extra ? Widen(extra[at]) : 0));
    edges.weights[at] = weight * mask;
  });
}

template <class T>
void EdgeGradients(const Csr& csr, const Edges<T>& edges, const Array& edge_weight,
                   const VectorAttentionGradients& gradients) {
  constexpr int64_t kTileElements = 1 << 24;
  const int64_t width = edge_weight.rows(), step = DivideUp(kTileElements, width);
  const Array tile = Scratch(edge_weight.dtype, {Min(step, csr.num_edges), width});
  if (gradients.edge_weight) Clear(*gradients.edge_weight);
  Array rows = {"edge_feat", nullptr, tile.dtype, {0, edges.edge_width}};
  for (int64_t first = 0; first < csr.num_edges; first += step) {
    rows.data = edges.edge_feat + first * edges.edge_width;
    rows.shape[0] = Min(step, csr.num_edges - first);
    const Array upstream = tile.FirstRows(rows.rows());
    T* terms = upstream.As<T>();
    ForEach(upstream.size(), [=] __device__(int64_t i) {
      terms[i] = Narrow<T>(edges.Term(Sum::kProjected, first + i / width, i % width));
    });
    if (gradients.edge_weight) Gemm({upstream, true}, {rows, false}, *gradients.edge_weight, true);
    // Nothing reads these features again, so their gradient takes their place.
    if (gradients.edge_feat) Gemm({upstream, false}, {edge_weight, false}, rows);
  }
  if (!gradients.edge_feat) return;
  rows.data = edges.edge_feat, rows.shape[0] = csr.num_edges;
  ReorderEdges(csr, InStorageOrder(rows), {*gradients.edge_feat, Target::kEdge});
}

void VectorAttention(const Csr& graph, const VectorAttentionArgs& attention, const Array& out,
                     const Array& statistics, const Array* weights) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Forward(Edges<T>(graph, attention), out, statistics.As<Accumulator<T>>(),
            weights ? weights->As<T>() : nullptr);
  });
}

void VectorAttentionGradient(const Csr& graph, const VectorAttentionArgs& attention,
                             const Array& out, const Array& statistics, const Array& out_grad,
                             const Array* score_grad, const VectorAttentionGradients& gradients) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Edges<T> edges(graph, attention);
    edges.out_grad = out_grad.As<T>();
    edges.score_grads = Scratch<Accumulator<T>>(graph.num_edges * edges.heads);
    WriteScoreGradients(edges, out.As<T>(), statistics.As<Accumulator<T>>(),
                        score_grad ? score_grad->As<T>() : nullptr);

    const EdgeOrder by_destination = EdgeOrder::ByNode(edges.graph, Target::kDestination);
    const EdgeOrder by_source = EdgeOrder::ByNode(edges.graph, Target::kSource);
    AddTerms(edges, by_destination, Sum::kQuery, gradients.query);
    AddTerms(edges, by_source, Sum::kKey, gradients.key);
    AddTerms(edges, by_source, Sum::kValue, gradients.value);
    if (gradients.attn) {
      const Array parts = Scratch(out.dtype, out.shape);
      AddTerms(edges, by_destination, Sum::kAttn, &parts);
      BiasGradient(parts, *gradients.attn);
    }
    if (attention.edge_weight) EdgeGradients(graph, edges, *attention.edge_weight, gradients);
  });
}

const OnCuda kVectorAttention(mxdgl::VectorAttention, VectorAttention);
const OnCuda kVectorAttentionGradient(mxdgl::VectorAttentionGradient, VectorAttentionGradient);

}  // namespace
}  // namespace mxdgl::cuda
