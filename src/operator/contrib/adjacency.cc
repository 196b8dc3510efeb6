#include "kernel/structure/adjacency.h"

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

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    if (!graph.parent_degrees) return Adjacency(graph, call.GraphOutput(0));
    Adjacency(graph, [&](int64_t num_edges) {
      const CsrBuffers out = call.GraphOutputWithDegrees(0)(num_edges);
      Device::Current().Copy(out.indptr + graph.num_rows + 1, graph.parent_degrees,
                             (graph.num_rows + graph.num_cols) * sizeof(int64_t));
      return out;
    });
  }
};

const Register<AdjacencyOp> kAdjacency("dgl_adjacency", "_contrib_mxdgl_adjacency");

}  // namespace
}  // namespace mxdgl
