#include "operator/operator.h"

namespace mxdgl {
namespace {

// A number that changes whenever the graph is written to. MXNet shows it only to operators.
class VersionOp final : public Operator {
 public:
  explicit VersionOp(Attributes&) {
    inputs = {{"graph", Input::kGraph}};
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>&) const override { return {{1}}; }

  void Forward(const Call& call) const override {
    Store(call.DenseOutput(0).As<uint64_t>(), call.Version(0));
  }
};

const Register<VersionOp> kVersion("version", "_contrib_mxdgl_version");

}  // namespace
}  // namespace mxdgl
