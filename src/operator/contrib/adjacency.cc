#include "kernel/adjacency.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class AdjacencyOp final : public Operator {
 public:
  explicit AdjacencyOp(Attributes& attributes) {
    attributes.AllowUnknown();
    inputs = {{"data", Input::kGraph}};
    outputs = {Output::Of(Output::kCsr, DType::kFloat32)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override { return shapes; }

  void Forward(const Call& call) const override { Adjacency(call.Graph(0), call.GraphOutput(0)); }
};

const Register<AdjacencyOp> kAdjacency("dgl_adjacency", "_contrib_mxdgl_adjacency");

}  // namespace
}  // namespace mxdgl
