#include "kernel/structure/edge_id.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class EdgeIdOp final : public Operator {
 public:
  explicit EdgeIdOp(Attributes& attributes) : as_ids_(attributes.Bool("as_ids", false)) {
    attributes.AllowUnknown();
    inputs = {{"data", Input::kGraph}, {"u", Input::kVector}, {"v", Input::kVector}};
    outputs = {as_ids_ ? Output::Of(Output::kDense, DType::kInt64)
                       : Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (shapes[1] != shapes[2]) {
      Fail("u and v must have the same length, got ", shapes[1][0], " and ", shapes[2][0]);
    }
    return {shapes[1]};
  }

  void CheckType(int input, DType dtype) const override {
    if (input == 0 && dtype == DType::kUint8 && !as_ids_) {
      Fail("data must have a signed type, which can hold -1 for a missing edge, got uint8");
    }
  }

  void Forward(const Call& call) const override {
    EdgeId(call.Graph(0), call.Dense(1), call.Dense(2), as_ids_, call.DenseOutput(0));
  }

 private:
  bool as_ids_;
};

const Register<EdgeIdOp> kEdgeId("edge_id", "_contrib_mxdgl_edge_id");

}  // namespace
}  // namespace mxdgl
