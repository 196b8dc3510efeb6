#include "kernel/message/edge_softmax.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class EdgeSoftmaxOp final : public Operator {
 public:
  explicit EdgeSoftmaxOp(Attributes& attributes)
      : group_(attributes.Choice<Target>(
            "norm_by", {{"dst", Target::kDestination}, {"src", Target::kSource}})) {
    inputs = {{"graph", Input::kGraph}, {"logits", Input::kFeatures}};
    outputs = {Output::TypedLike(Output::kDense, 1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {shapes[1]};
  }

  void Forward(const Call& call) const override {
    EdgeSoftmax(call.Graph(0), group_, call.Dense(1), call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    EdgeSoftmaxGradient(call.Graph(0), group_, call.DenseOutput(0), call.OutputGradient(0),
                        *call.InputGradient(1));
  }

 private:
  Target group_;
};

const Register<EdgeSoftmaxOp> kEdgeSoftmax("edge_softmax", "_contrib_edge_softmax");

}  // namespace
}  // namespace mxdgl
