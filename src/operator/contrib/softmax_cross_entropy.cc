#include "kernel/scoring/softmax_cross_entropy.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class SoftmaxCrossEntropyOp final : public Operator {
 public:
  explicit SoftmaxCrossEntropyOp(Attributes& attributes)
      : reduction_(
            attributes.Choice<LossReduction>("reduction", {{"mean", LossReduction::kMean},
                                                           {"sum", LossReduction::kSum},
                                                           {"none", LossReduction::kNone}})) {
    inputs = {{"logits", Input::kFeatures}, {"labels", Input::kVector}};
    outputs = {Output::AccumulatorOf(0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRank(inputs[0], shapes[0], 2, "(rows, classes)");
    const int64_t rows = shapes[0][0];
    if (shapes[1][0] != rows) {
      Fail("labels must have one entry for each of the ", rows, " rows of logits, got ",
           shapes[1][0]);
    }
    return {{reduction_ == LossReduction::kNone ? rows : 1}};
  }

  void Forward(const Call& call) const override {
    SoftmaxCrossEntropy(call.Dense(0), call.Dense(1), reduction_, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    SoftmaxCrossEntropyGradient(call.Dense(0), call.Dense(1), reduction_, call.OutputGradient(0),
                                *call.InputGradient(0));
  }

 private:
  LossReduction reduction_;
};

const Register<SoftmaxCrossEntropyOp> kSoftmaxCrossEntropy("softmax_cross_entropy",
                                                           "_contrib_softmax_cross_entropy");

}  // namespace
}  // namespace mxdgl
