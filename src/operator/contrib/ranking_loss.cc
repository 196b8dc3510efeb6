#include "kernel/scoring/ranking_loss.h"

#include "operator/loss_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class RankingLossOp final : public Operator {
 public:
  explicit RankingLossOp(Attributes& attributes) : loss_(LossOption(attributes)) {
    inputs = {{"pos_score", Input::kFeatures}, {"neg_score", Input::kFeatures}};
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRank(inputs[0], shapes[0], 1, "(positives,)");
    CheckRank(inputs[1], shapes[1], 2, "(positives, negatives)");
    if (shapes[1][0] != shapes[0][0]) {
      Fail("neg_score must have one row for each of the ", shapes[0][0], " positives, got shape ",
           ToString(shapes[1]));
    }
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    RankingLoss(call.Dense(0), call.Dense(1), loss_, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    RankingLossGradient(call.Dense(0), call.Dense(1), loss_, call.OutputGradient(0),
                        call.InputGradient(0), call.InputGradient(1));
  }

 private:
  Loss loss_;
};

const Register<RankingLossOp> kRankingLoss("ranking_loss", "_contrib_ranking_loss");

}  // namespace
}  // namespace mxdgl
