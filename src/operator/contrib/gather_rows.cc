#include "kernel/dense/gather_rows.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class GatherRowsOp final : public Operator {
 public:
  explicit GatherRowsOp(Attributes&) {
    inputs = {{"data", Input::kFeatures}, {"ids", Input::kVector}};
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    Shape shape = shapes[0];
    shape[0] = shapes[1][0];
    return {shape};
  }

  void Forward(const Call& call) const override {
    GatherRows(call.Dense(0), call.Dense(1), call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    GatherRowsGradient(call.Dense(1), call.OutputGradient(0), *call.InputGradient(0));
  }
};

const Register<GatherRowsOp> kGatherRows("gather_rows", "_contrib_gather_rows");

}  // namespace
}  // namespace mxdgl
