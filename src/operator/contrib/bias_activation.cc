#include "kernel/dense/bias_activation.h"

#include "operator/epilogue_option.h"
#include "operator/operator.h"

namespace mxdgl {
namespace {

class BiasActivationOp final : public Operator {
 public:
  explicit BiasActivationOp(Attributes& attributes) {
    inputs = {{"data", Input::kFeatures}};
    epilogue_ = EpilogueOption(attributes, inputs);
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    epilogue_.CheckShapes(shapes, shapes[0], /*bias_is_row=*/false);
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    BiasActivation(call.Dense(0), epilogue_.For(call), call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    const Array out = call.DenseOutput(0);
    const Array *data_grad = call.InputGradient(0),
                *residual_grad = epilogue_.ResidualGradient(call);
    const Array gradient = data_grad ? *data_grad : Scratch(out.dtype, out.shape);
    ActivationGradient(out, epilogue_.For(call), call.OutputGradient(0), gradient);
    if (residual_grad) Copy(gradient, *residual_grad);
    if (const Array* bias_grad = epilogue_.BiasGradient(call)) BiasGradient(gradient, *bias_grad);
  }

 private:
  EpilogueOption epilogue_;
};

const Register<BiasActivationOp> kBiasActivation("bias_activation", "_contrib_bias_activation");

}  // namespace
}  // namespace mxdgl
