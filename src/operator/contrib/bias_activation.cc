#include "kernel/dense/bias_activation.h"

#include <algorithm>

#include "operator/operator.h"

namespace mxdgl {
namespace {

class BiasActivationOp final : public Operator {
 public:
  explicit BiasActivationOp(Attributes& attributes)
      : activation_(attributes.Choice<Activation>(
            "activation",
            {{"none", Activation::kNone}, {"relu", Activation::kRelu}, {"elu", Activation::kElu}})),
        has_bias_(!attributes.Bool("no_bias", false)) {
    inputs = {{"data", Input::kFeatures}};
    if (has_bias_) inputs.push_back({"bias", Input::kFeatures});
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (!has_bias_) return {shapes[0]};
    const Shape &data = shapes[0], &bias = shapes[1];
    const auto axes = std::find_if(bias.begin(), bias.end(), [](int64_t n) { return n != 1; });
    if (bias.size() > data.size() ||
        !std::equal(axes, bias.end(), data.end() - (bias.end() - axes))) {
      Fail("bias must have the last axes of data, got shapes ", ToString(bias), " and ",
           ToString(data));
    }
    return {data};
  }

  void Forward(const Call& call) const override {
    const Array bias = call.Dense(inputs.size() - 1);
    BiasActivation(call.Dense(0), has_bias_ ? &bias : nullptr, activation_, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    BiasActivationGradient(call.DenseOutput(0), activation_, call.OutputGradient(0),
                           call.InputGradient(0), has_bias_ ? call.InputGradient(1) : nullptr);
  }

 private:
  Activation activation_;
  bool has_bias_;
};

const Register<BiasActivationOp> kBiasActivation("bias_activation", "_contrib_bias_activation");

}  // namespace
}  // namespace mxdgl
