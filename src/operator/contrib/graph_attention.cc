#include "kernel/message/graph_attention.h"

#include "operator/mxnet/dropout_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class GraphAttentionOp final : public Operator {
 public:
  explicit GraphAttentionOp(Attributes& attributes)
      : negative_slope_(attributes.Float("negative_slope", 0.2)) {
    inputs = {{"graph", Input::kGraph},
              {"feat", Input::kFeatures},
              {"src_score", Input::kFeatures},
              {"dst_score", Input::kFeatures}};
    dropout_ = DropoutOption(attributes, inputs);
    outputs = {Output::TypedLike(Output::kDense, 1), Output::AccumulatorOf(1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const int64_t num_dst = shapes[0][0], num_src = shapes[0][1];
    CheckRank(inputs[1], shapes[1], 3, "(sources, heads, width)");
    CheckRows(inputs[1], shapes[1], num_src, "sources");
    const int64_t heads = shapes[1][1];
    const auto require = [&](size_t i, const Shape& shape) {
      if (shapes[i] != shape) {
        Fail(inputs[i].name, " must have shape ", ToString(shape), ", got ", ToString(shapes[i]));
      }
    };
    require(2, {num_src, heads, 1});
    require(3, {num_dst, heads, 1});
    return {{num_dst, heads, shapes[1][2]}, {num_dst, 2, heads}};
  }

  void Forward(const Call& call) const override {
    GraphAttention(call.Graph(0), AttentionOf(call), call.DenseOutput(0), call.DenseOutput(1));
  }

  void Backward(const Call& call) const override {
    GraphAttentionGradient(call.Graph(0), AttentionOf(call), call.DenseOutput(0),
                           call.DenseOutput(1), call.OutputGradient(0),
                           {call.InputGradient(1), call.InputGradient(2), call.InputGradient(3)});
  }

 private:
  Attention AttentionOf(const Call& call) const {
    return {call.Dense(1), call.Dense(2), call.Dense(3), negative_slope_, dropout_.For(call)};
  }

  double negative_slope_;
  DropoutOption dropout_;
};

const Register<GraphAttentionOp> kGraphAttention("graph_attention", "_contrib_graph_attention");

}  // namespace
}  // namespace mxdgl
