#include "kernel/structure/to_bidirected.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class ToBidirectedOp final : public Operator {
 public:
  explicit ToBidirectedOp(Attributes& attributes)
      : has_mapping_(attributes.Bool("return_mapping", false)) {
    inputs = {{"graph", Input::kGraph}};
    outputs = {Output::OfEdges()};
    if (has_mapping_) outputs.push_back(Output::OfIdLists());
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (shapes[0][0] != shapes[0][1]) Fail("graph must be square, got shape ", ToString(shapes[0]));
    return {shapes[0], {1, kMaxLength}};
  }

  void Forward(const Call& call) const override {
    ToBidirected(call.Graph(0), call.GraphOutput(0), has_mapping_ ? call.GraphOutput(1) : nullptr);
  }

 private:
  bool has_mapping_;
};

const Register<ToBidirectedOp> kToBidirected("to_bidirected", "_contrib_mxdgl_to_bidirected");

}  // namespace
}  // namespace mxdgl
