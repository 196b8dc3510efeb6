#include "kernel/to_block.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

// Only a sparse output may have a length that the data decides, so the list is a CSR of one row.
class CollectSourcesOp final : public Operator {
 public:
  explicit CollectSourcesOp(Attributes& attributes) {
    inputs = {{"dst_nodes", Input::kVector}};
    const int64_t count = attributes.Int("num_graphs", 1, kMaxInputs - 1);
    for (int i = 0; i < count; ++i) inputs.push_back({"graph" + std::to_string(i), Input::kGraph});
    outputs = {Output::Of(Output::kCsr, DType::kInt8)};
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

class RelabelColumnsOp final : public Operator {
 public:
  explicit RelabelColumnsOp(Attributes& attributes)
      : keeps_weights_(attributes.Bool("keep_weights", false)) {
    inputs = {{"graph0", Input::kGraph}, {"src_nodes", Input::kVector}};
    if (keeps_weights_) inputs.push_back({"graph1", Input::kGraph});
    outputs = {keeps_weights_ ? Output::TypedLike(Output::kCsr, 2)
                              : Output::Of(Output::kCsr, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {{shapes[0][0], shapes[1][0]}};
  }

  void Forward(const Call& call) const override {
    const Csr parent = keeps_weights_ ? call.Graph(2) : Csr();
    RelabelColumns(call.Graph(0), call.Dense(1), keeps_weights_ ? &parent : nullptr,
                   call.GraphOutput(0));
  }

 private:
  bool keeps_weights_;
};

const Register<CollectSourcesOp> kCollect("to_block", "_contrib_mxdgl_collect_sources");
const Register<RelabelColumnsOp> kRelabel("to_block", "_contrib_mxdgl_relabel_columns");

}  // namespace
}  // namespace mxdgl
