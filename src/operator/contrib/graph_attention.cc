#include "kernel/message/graph_attention.h"

#include "operator/dropout_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class GraphAttentionOp final : public Operator {
 public:
  explicit GraphAttentionOp(Attributes& attributes)
      : negative_slope_(attributes.Float("negative_slope", 0.2)),
        is_flat_(attributes.Bool("flat", false)),
        has_edge_score_(attributes.Bool("edge_score", false)) {
    inputs = {{"graph", Input::kGraph},
              {"feat", Input::kFeatures},
              {"src_score", Input::kFeatures},
              {"dst_score", Input::kFeatures}};
    if (has_edge_score_) inputs.push_back({"edge_score", Input::kFeatures});
    dropout_ = DropoutOption(attributes, inputs);
    outputs = {Output::TypedLike(Output::kDense, 1), Output::AccumulatorOf(1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& given) const override {
    const std::vector<Shape> shapes = is_flat_ ? WithHeads(given) : given;
    const int64_t num_dst = shapes[0][0], num_src = shapes[0][1];
    CheckRank(inputs[1], shapes[1], 3, "(sources, heads, width)");
    CheckRows(inputs[1], shapes[1], num_src, "sources");
    const int64_t heads = shapes[1][1];
    const auto require = [&](size_t i, const Shape& shape) {
      CheckShape(inputs[i], shapes[i], shape);
    };
    require(2, {num_src, heads, 1});
    require(3, {num_dst, heads, 1});
    if (has_edge_score_) require(4, {shapes[4][0], heads, 1});
    return {{num_dst, heads, shapes[1][2]}, {num_dst, 2, heads}};
  }

  void Forward(const Call& call) const override {
    GraphAttention(call.Graph(0), AttentionOf(call), call.DenseOutput(0), call.DenseOutput(1));
  }

  void Backward(const Call& call) const override {
    const GraphAttentionArgs attention = AttentionOf(call);
    const auto gradient_of = [&](int input, const Array& like) {
      return ReshapedGradient(call.InputGradient(input), like.shape);
    };
    GraphAttentionGradient(
        call.Graph(0), attention, call.DenseOutput(0), call.DenseOutput(1), call.OutputGradient(0),
        {gradient_of(1, attention.feat), gradient_of(2, attention.src_score),
         gradient_of(3, attention.dst_score),
         has_edge_score_ ? gradient_of(4, *attention.edge_score) : ReshapedGradient(nullptr, {})});
  }

 private:
  std::vector<Shape> WithHeads(std::vector<Shape> shapes) const {
    const int64_t heads = shapes[2].back(), width = shapes[1].back();
    if (heads == 0 || width % heads || RowWidth(shapes[1]) != width)
      Fail("feat must have shape (sources, ", heads, " * width), got ", ToString(shapes[1]));
    shapes[1] = {shapes[1][0], heads, width / heads};
    shapes[3][0] = std::min(shapes[3][0], shapes[0][0]);
    for (int i = 2; i < 4 + has_edge_score_; ++i)
      shapes[i] = {shapes[i][0], RowWidth(shapes[i]), 1};
    return shapes;
  }

  GraphAttentionArgs AttentionOf(const Call& call) const {
    const Shape out = call.DenseOutput(0).shape;
    const int64_t num_src = call.Dense(1).rows();
    GraphAttentionArgs attention = {call.Dense(1).Reshaped({num_src, out[1], out[2]}),
                                    call.Dense(2).Reshaped({num_src, out[1], 1}),
                                    call.Dense(3).Reshaped({out[0], out[1], 1}), negative_slope_,
                                    dropout_.For(call)};
    if (has_edge_score_)
      attention.edge_score = call.Dense(4).Reshaped({call.Dense(4).rows(), out[1], 1});
    return attention;
  }

  double negative_slope_;
  // Whether the inputs have no axis for heads, as from a linear layer, and dst_score may have a row
  // for each source. MXNet would copy them to reshape or slice them.
  bool is_flat_;
  bool has_edge_score_;
  DropoutOption dropout_;
};

const Register<GraphAttentionOp> kGraphAttention("graph_attention", "_contrib_graph_attention");

}  // namespace
}  // namespace mxdgl
