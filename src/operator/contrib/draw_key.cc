// The samplers of mxdgl.sampling take their key as an input, so that a loader can fix each batch's
// draws whichever thread or process makes them. Outside a loader, keys come from here.
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class DrawKeyOp final : public Operator {
 public:
  explicit DrawKeyOp(Attributes&) {
    inputs = {{"anything", Input::kVector}};  // A CachedOp needs an input.
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>&) const override { return {{1}}; }

  void Forward(const Call& call) const override {
    Store(call.DenseOutput(0).As<uint64_t>(), DrawSamplerKey(call));
  }
};

const Register<DrawKeyOp> kDrawKey("draw_key", "_contrib_mxdgl_draw_key");

}  // namespace
}  // namespace mxdgl
