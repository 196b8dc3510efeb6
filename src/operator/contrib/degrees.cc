#include "kernel/structure/degrees.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class DegreesOp final : public Operator {
 public:
  explicit DegreesOp(Attributes& attributes)
      : target_(attributes.Choice<Target>(
            "direction", {{"in", Target::kDestination}, {"out", Target::kSource}})),
        has_nodes_(attributes.Bool("nodes", false)) {
    inputs = {{"graph", Input::kGraph}};
    if (has_nodes_) inputs.push_back({"nodes", Input::kVector});
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {has_nodes_ ? shapes[1] : Shape{shapes[0][target_ == Target::kSource ? 1 : 0]}};
  }

  void Forward(const Call& call) const override {
    const Array nodes = has_nodes_ ? call.Dense(1) : Array();
    Degrees(call.Graph(0), target_, has_nodes_ ? &nodes : nullptr, call.DenseOutput(0));
  }

 private:
  Target target_;
  bool has_nodes_;
};

const Register<DegreesOp> kDegrees("degrees", "_contrib_mxdgl_degrees");

}  // namespace
}  // namespace mxdgl
