// A second consumer of a variable, which reads nothing and gives it a gradient of zeros. MXNet then
// sums the variable's gradients with a built-in, and that obeys grad_req='add'.
#include "operator/operator.h"

namespace mxdgl {
namespace {

class GradientGuardOp final : public Operator {
 public:
  explicit GradientGuardOp(Attributes&) {
    inputs = {{"data", Input::kFeatures}};
    inputs[0].is_read = false;
    inputs[0].has_guard = true;
    outputs = {Output::Of(Output::kDense, DType::kFloat32)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>&) const override { return {{1}}; }
  void Forward(const Call& call) const override { Clear(call.DenseOutput(0)); }
  void Backward(const Call& call) const override { ClearLazily(*call.InputGradient(0)); }
};

const Register<GradientGuardOp> kGradientGuard("gradient_guard", "_contrib_mxdgl_gradient_guard");

}  // namespace
}  // namespace mxdgl
