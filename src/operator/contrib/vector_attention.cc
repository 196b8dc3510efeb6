// dot_attention and additive_attention.
#include "kernel/message/vector_attention.h"

#include <cmath>

#include "kernel/message/edge_softmax.h"
#include "kernel/message/spmm.h"
#include "operator/dropout_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// With `num_heads`, the inputs are matrices, as from a linear layer, and the query may have a row
// for each source. MXNet would copy them to reshape or slice them.
//
// With `get_attention`, a third result holds the weights. It is as long as edge_feat, or else one
// shorter than a shape proxy, as in sddmm.cc.
template <bool kIsAdditive>
class VectorAttentionOp final : public Operator {
 public:
  explicit VectorAttentionOp(Attributes& attributes)
      : num_heads_(attributes.Int("num_heads", 1, kMaxLength, 0)),
        has_edges_(attributes.Bool("edge_feat", false)),
        gives_weights_(attributes.Bool("get_attention", false)) {
    if (kIsAdditive) {
      negative_slope_ = attributes.Float("negative_slope", 0.2);
      scale_ = 1;
    } else if (attributes.Has("scale")) {
      scale_ = attributes.Float("scale", 1);
    }
    inputs = {{"graph", Input::kGraph},
              {"query", Input::kFeatures},
              {"key", Input::kFeatures},
              {kIsAdditive ? "attn" : "value", Input::kFeatures}};
    if (has_edges_) {
      inputs.push_back({"edge_feat", Input::kFeatures});
      inputs.push_back({"edge_weight", Input::kFeatures});
    } else if (gives_weights_) {
      inputs.push_back({"shape_proxy", Input::kVector});
    }
    dropout_ = DropoutOption(attributes, inputs);
    outputs = {Output::TypedLike(Output::kDense, kKey), Output::AccumulatorOf(kKey)};
    if (gives_weights_) outputs.push_back(outputs[0]);
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const int64_t num_dst = shapes[0][0];
    const Shape& key = shapes[kKey];
    CheckRank(inputs[kKey], key, num_heads_ ? 2 : 3,
              num_heads_ ? "(sources, heads * width)" : "(sources, heads, width)");
    CheckRows(inputs[kKey], key, shapes[0][1], "sources");
    const int64_t heads = num_heads_ ? num_heads_ : key[1], width = RowWidth(key);
    if (width == 0 || width % heads)
      Fail("key must have ", heads, " heads that are not empty, got shape ", ToString(key));

    const auto require = [&](int i, const Shape& shape) {
      CheckShape(inputs[i], shapes[i], shape);
    };
    Shape query = key;
    query[0] = num_heads_ ? std::max(num_dst, shapes[kQuery][0]) : num_dst;
    require(kQuery, query);
    require(kValueOrAttn, kIsAdditive ? Shape{1, heads, width / heads} : key);
    if (has_edges_) {
      CheckRank(inputs[kEdgeWeight], shapes[kEdgeWeight], 2, "(heads * width, edge features)");
      require(kEdgeWeight, {width, std::max<int64_t>(shapes[kEdgeWeight][1], 1)});
      require(kEdgeFeat, {shapes[kEdgeFeat][0], shapes[kEdgeWeight][1]});
    }
    const int64_t rows =
        gives_weights_ ? std::max<int64_t>(shapes[kEdgeCount][0] - !has_edges_, 0) : 0;
    return {{num_dst, heads, width / heads}, {num_dst, 2, heads}, {rows, heads, 1}};
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const Array out = call.DenseOutput(0), weights = RoomForWeights(graph, out);
    VectorAttention(graph, AttentionOf(call), out, call.DenseOutput(1),
                    gives_weights_ ? &weights : nullptr);
    if (gives_weights_)
      Sddmm(graph, {BinaryOp::kCopy, InStorageOrder(weights), {}}, call.DenseOutput(2));
  }

  void Backward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const Array out = call.DenseOutput(0), score_grad = RoomForWeights(graph, out);
    if (gives_weights_) {
      const Array weights = call.DenseOutput(2), by_id = Scratch(out.dtype, weights.shape);
      EdgeSoftmaxGradient(graph, Target::kDestination, weights, call.OutputGradient(2), by_id);
      ReorderEdges(graph, {by_id, Target::kEdge}, InStorageOrder(score_grad));
    }
    const VectorAttentionArgs attention = AttentionOf(call);
    const auto gradient_if = [&](bool exists, int input) {
      return exists ? call.InputGradient(input) : nullptr;
    };
    VectorAttentionGradient(
        graph, attention, out, call.DenseOutput(1), call.OutputGradient(0),
        gives_weights_ ? &score_grad : nullptr,
        {ReshapedGradient(call.InputGradient(kQuery), attention.query.shape),
         ReshapedGradient(call.InputGradient(kKey), attention.key.shape),
         ReshapedGradient(gradient_if(!kIsAdditive, kValueOrAttn), attention.key.shape),
         gradient_if(kIsAdditive, kValueOrAttn), gradient_if(has_edges_, kEdgeFeat),
         gradient_if(has_edges_, kEdgeWeight)});
  }

 private:
  enum { kQuery = 1, kKey, kValueOrAttn, kEdgeFeat, kEdgeWeight, kEdgeCount = kEdgeFeat };

  Array RoomForWeights(const Csr& graph, const Array& out) const {
    return Scratch(out.dtype, {gives_weights_ ? graph.num_edges : 0, out.shape[1], 1});
  }

  VectorAttentionArgs AttentionOf(const Call& call) const {
    const Shape out = call.DenseOutput(0).shape,
                sources = {call.Dense(kKey).rows(), out[1], out[2]};
    const auto input_if = [&](bool exists, int input) {
      return exists ? std::optional(call.Dense(input)) : std::nullopt;
    };
    return {call.Dense(kQuery).Reshaped(out),
            call.Dense(kKey).Reshaped(sources),
            call.Dense(kIsAdditive ? kKey : kValueOrAttn).Reshaped(sources),
            input_if(kIsAdditive, kValueOrAttn),
            input_if(has_edges_, kEdgeFeat),
            input_if(has_edges_, kEdgeWeight),
            scale_.value_or(1 / std::sqrt(out[2])),
            negative_slope_,
            dropout_.For(call)};
  }

  int64_t num_heads_;
  bool has_edges_;
  bool gives_weights_;
  std::optional<double> scale_;
  double negative_slope_ = 1;
  DropoutOption dropout_;
};

const Register<VectorAttentionOp<false>> kDot("dot_attention", "_contrib_dot_attention");
const Register<VectorAttentionOp<true>> kAdditive("additive_attention",
                                                  "_contrib_additive_attention");

}  // namespace
}  // namespace mxdgl
