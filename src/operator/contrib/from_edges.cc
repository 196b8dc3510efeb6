#include "kernel/structure/from_edges.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// `like` is an empty graph that gives the result's shape. An attribute would do, but MXNet would
// then build an operator for each shape.
class FromEdgesOp final : public Operator {
 public:
  explicit FromEdgesOp(Attributes& attributes) : has_values_(attributes.Bool("values", false)) {
    inputs = {{"like", Input::kGraph}, {"src", Input::kVector}, {"dst", Input::kVector}};
    if (has_values_) inputs.push_back({"values", Input::kVector});
    outputs = {has_values_ ? Output::TypedLike(Output::kCsr, 3)
                           : Output::Of(Output::kCsr, DType::kInt64)};
  }

  void CheckType(int input, DType dtype) const override {
    if ((input == 1 || input == 2) && IsFloat(dtype)) {
      Fail(inputs[input].name, " must hold integers, got ", NameOf(dtype));
    }
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    for (size_t i = 2; i < inputs.size(); ++i)
      CheckRows(inputs[i], shapes[i], shapes[1][0], "edges");
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    const Array values = has_values_ ? call.Dense(3) : Array();
    FromEdges(call.Dense(1), call.Dense(2), has_values_ ? &values : nullptr, call.Header(0).shape,
              call.GraphOutput(0));
  }

 private:
  bool has_values_;
};

const Register<FromEdgesOp> kFromEdges("from_edges", "_contrib_mxdgl_from_edges");

}  // namespace
}  // namespace mxdgl
