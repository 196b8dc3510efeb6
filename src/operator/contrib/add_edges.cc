#include "kernel/structure/add_edges.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class AddEdgesOp final : public Operator {
 public:
  explicit AddEdgesOp(Attributes&) {
    inputs = {{"graph", Input::kGraph}, {"added", Input::kGraph}};
    outputs = {Output::OfEdges()};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (shapes[1] != shapes[0]) {
      Fail("added must have the shape ", ToString(shapes[0]), ", got ", ToString(shapes[1]));
    }
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0), added = call.Graph(1);
    if ((graph.has_weights() || added.has_weights()) && added.dtype != graph.dtype) {
      Fail("added must hold ", NameOf(graph.dtype), ", got ", NameOf(added.dtype));
    }
    AddEdges(graph, added, call.GraphOutput(0));
  }
};

const Register<AddEdgesOp> kAddEdges("add_edges", "_contrib_mxdgl_add_edges");

}  // namespace
}  // namespace mxdgl
