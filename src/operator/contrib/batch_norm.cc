#include "kernel/dense/batch_norm.h"

#include "operator/epilogue_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class BatchNormOp final : public Operator {
 public:
  static constexpr bool kHasStates = true;

  explicit BatchNormOp(Attributes& attributes)
      : momentum_(attributes.Float("momentum", 0.9)), epsilon_(attributes.Float("epsilon", 1e-5)) {
    if (momentum_ < 0 || momentum_ > 1) Fail("momentum must be in [0, 1], got ", momentum_);
    if (epsilon_ <= 0) Fail("epsilon must be positive, got ", epsilon_);
    inputs = {{"data", Input::kFeatures},     {"gamma", Input::kFeatures},
              {"beta", Input::kFeatures},     {"running_mean", Input::kState},
              {"running_var", Input::kState}, {"mode_seed", Input::kVector}};
    epilogue_ = EpilogueOption(attributes, inputs);
    if (epilogue_.has_terms()) Fail("no_bias must be true, and residual false");
    outputs = {Output::TypedLike(Output::kDense, 0), Output::AccumulatorOf(0)};
  }

  void CompleteShapes(std::vector<Shape>& shapes) const override {
    for (int i = 1; i < kModeSeed; ++i) {
      if (shapes[i] == Shape{-1}) shapes[i] = {shapes[0].back()};
    }
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRank(inputs[0], shapes[0], 2, "(rows, columns)");
    const Shape row = {shapes[0][1]};
    for (int i = 1; i < kModeSeed; ++i) CheckShape(inputs[i], shapes[i], row);
    return {shapes[0], {2, row[0]}};
  }

  void Forward(const Call& call) const override {
    if (call.DenseOutput(0).size() == 0) return Clear(call.DenseOutput(1));
    BatchNorm(NormalizationOf(call), call.DenseOutput(0), call.DenseOutput(1));
  }

  void Backward(const Call& call) const override {
    BatchNormGradient(NormalizationOf(call), call.DenseOutput(0), call.DenseOutput(1),
                      call.OutputGradient(0),
                      {call.InputGradient(0), call.InputGradient(1), call.InputGradient(2)});
  }

 private:
  static constexpr int kModeSeed = 5;

  Normalization NormalizationOf(const Call& call) const {
    const DType dtype = call.DenseOutput(1).dtype;
    for (const Array& state : {call.Dense(3), call.Dense(4)}) {
      if (state.dtype != dtype)
        Fail(state.name, " must be ", NameOf(dtype), ", got ", NameOf(state.dtype));
    }
    return {call.Dense(0),      call.Dense(1), call.Dense(2), call.Dense(3),
            call.Dense(4),      momentum_,     epsilon_,      DropoutSeed(call.Dense(kModeSeed)),
            epilogue_.For(call)};
  }

  double momentum_;
  double epsilon_;
  EpilogueOption epilogue_;
};

const Register<BatchNormOp> kBatchNorm("batch_norm", "_contrib_mxdgl_batch_norm");

}  // namespace
}  // namespace mxdgl
