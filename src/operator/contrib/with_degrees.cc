#include "kernel/dense/gather_rows.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// A copy of a block that carries the degrees which its nodes have in its parent.
class WithDegreesOp final : public Operator {
 public:
  explicit WithDegreesOp(Attributes&) {
    inputs = {{"graph", Input::kGraph},
              {"dst_nodes", Input::kVector},
              {"src_nodes", Input::kVector},
              {"in_degrees", Input::kVector},
              {"out_degrees", Input::kVector}};
    outputs = {Output::TypedLike(Output::kCsr, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRows(inputs[1], shapes[1], shapes[0][0], "destinations");
    CheckRows(inputs[2], shapes[2], shapes[0][1], "sources");
    return {shapes[0]};
  }

  void CheckType(int input, DType dtype) const override {
    if (input > 2 && dtype != DType::kInt64) {
      Fail(inputs[input].name, " must be int64, got ", NameOf(dtype));
    }
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const CsrBuffers out = call.GraphOutputWithDegrees(0)(graph.num_edges);
    Device& device = Device::Current();
    device.Copy(out.indptr, graph.indptr, (graph.num_rows + 1) * sizeof(int64_t));
    device.Copy(out.indices, graph.indices, graph.num_edges * sizeof(int64_t));
    device.Copy(out.values, graph.values, graph.num_edges * SizeOf(graph.dtype));
    int64_t* degrees = out.indptr + graph.num_rows + 1;
    for (const int side : {1, 2}) {
      const Array nodes = call.Dense(side);
      Array all = call.Dense(side + 2);
      all.dtype = DType::kFloat64;  // GatherRows only copies bits, but on a GPU needs a float type.
      GatherRows(all, nodes, {"degrees", degrees, all.dtype, nodes.shape});
      degrees += nodes.rows();
    }
  }
};

const Register<WithDegreesOp> kWithDegrees("to_block", "_contrib_mxdgl_with_degrees");

}  // namespace
}  // namespace mxdgl
