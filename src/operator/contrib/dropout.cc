#include "kernel/dense/bias_activation.h"
#include "operator/dropout_option.h"
#include "operator/operator.h"

namespace mxdgl {
namespace {

class DropoutOp final : public Operator {
 public:
  explicit DropoutOp(Attributes& attributes) {
    inputs = {{"data", Input::kFeatures}};
    inputs[0].may_be_csr = true;  // Such as bags of words.
    dropout_ = DropoutOption(attributes, inputs);
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    DropElements(call.Dense(0), dropout_.For(call), call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    DropElements(call.OutputGradient(0), dropout_.For(call), *call.InputGradient(0));
  }

 private:
  DropoutOption dropout_;
};

const Register<DropoutOp> kDropout("dropout", "_contrib_mxdgl_dropout");

}  // namespace
}  // namespace mxdgl
