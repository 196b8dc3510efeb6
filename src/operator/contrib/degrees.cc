#include "kernel/structure/degrees.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class DegreesOp final : public Operator {
 public:
  explicit DegreesOp(Attributes& attributes)
      : target_(attributes.Choice<Target>(
            "direction", {{"in", Target::kDestination}, {"out", Target::kSource}})) {
    inputs = {{"graph", Input::kGraph}};
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {{shapes[0][target_ == Target::kSource ? 1 : 0]}};
  }

  void Forward(const Call& call) const override {
    Degrees(call.Graph(0), target_, call.DenseOutput(0));
  }

 private:
  Target target_;
};

const Register<DegreesOp> kDegrees("degrees", "_contrib_mxdgl_degrees");

}  // namespace
}  // namespace mxdgl
