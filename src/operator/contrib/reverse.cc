#include "kernel/structure/reverse.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class ReverseOp final : public Operator {
 public:
  explicit ReverseOp(Attributes& attributes)
      : keeps_values_(attributes.Bool("keep_values", false)) {
    inputs = {{"graph", Input::kGraph}};
    outputs = {keeps_values_ ? Output::TypedLike(Output::kCsr, 0)
                             : Output::Of(Output::kCsr, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {{shapes[0][1], shapes[0][0]}};
  }

  void Forward(const Call& call) const override {
    Reverse(call.Graph(0), keeps_values_, call.GraphOutput(0));
  }

 private:
  bool keeps_values_;
};

const Register<ReverseOp> kReverse("reverse", "_contrib_mxdgl_reverse");

}  // namespace
}  // namespace mxdgl
