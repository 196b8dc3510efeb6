#include "kernel/sampling/to_block.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class CollectSourcesOp final : public Operator {
 public:
  explicit CollectSourcesOp(Attributes& attributes) {
    inputs = {{"dst_nodes", Input::kVector}};
    const int64_t count = attributes.Int("num_graphs", 1, kMaxInputs - 1);
    for (int i = 0; i < count; ++i) inputs.push_back({"graph" + std::to_string(i), Input::kGraph});
    outputs = {Output::OfIdLists()};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    for (size_t i = 2; i < shapes.size(); ++i) {
      if (shapes[i][1] != shapes[1][1]) {
        Fail("relations from one node type must agree on its number of nodes, got ", shapes[1][1],
             " and ", shapes[i][1]);
      }
    }
    return {{1, shapes[1][1]}};
  }

  void Forward(const Call& call) const override {
    std::vector<Csr> graphs;
    for (size_t i = 1; i < inputs.size(); ++i) graphs.push_back(call.Graph(i));
    CollectSources(call.Dense(0), graphs, call.GraphOutput(0));
  }
};

// With `crop`, the graph is one of sample_layers', and the node lists give only its shape.
class MakeBlockOp final : public Operator {
 public:
  explicit MakeBlockOp(Attributes& attributes)
      : crops_(attributes.Bool("crop", false)),
        has_parent_(attributes.Bool("parent_values", false)) {
    inputs = {
        {"graph0", Input::kGraph}, {"dst_nodes", Input::kVector}, {"src_nodes", Input::kVector}};
    if (has_parent_) inputs.push_back({"graph1", Input::kGraph});
    outputs = {has_parent_ ? Output::TypedLike(Output::kCsr, 3)
                           : Output::Of(Output::kCsr, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (!crops_ || shapes[1][0] > shapes[0][0])
      CheckRows(inputs[1], shapes[1], shapes[0][0], "rows");
    return {{shapes[1][0], shapes[2][0]}};
  }

  void Forward(const Call& call) const override {
    const Csr graph = has_parent_ ? call.Graph(3) : Csr();
    const Csr* parent = has_parent_ ? &graph : nullptr;
    if (crops_) return CropBlock(call.Graph(0), call.Dense(1).rows(), parent, call.GraphOutput(0));
    RelabelColumns(call.Graph(0), call.Dense(2), parent, call.GraphOutput(0));
  }

 private:
  bool crops_;
  bool has_parent_;
};

const Register<CollectSourcesOp> kCollect("to_block", "_contrib_mxdgl_collect_sources");
const Register<MakeBlockOp> kMakeBlock("to_block", "_contrib_mxdgl_make_block");

}  // namespace
}  // namespace mxdgl
