#include "kernel/structure/subgraph.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class SubgraphOp final : public Operator {
 public:
  explicit SubgraphOp(Attributes& attributes)
      : count_(ReadNumRequests(attributes, 1)),
        has_mapping_(attributes.Bool("return_mapping", false)) {
    inputs = {{"graph", Input::kGraph}};
    for (int i = 0; i < count_; ++i)
      inputs.push_back({"varray" + std::to_string(i), Input::kVector});
    outputs.resize(count_, Output::Of(Output::kCsr, DType::kInt64));
    if (has_mapping_) outputs.resize(2 * count_, Output::TypedLike(Output::kCsr, 0));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    std::vector<Shape> result;
    for (size_t i = 0; i < outputs.size(); ++i)
      result.push_back(Shape(2, shapes[1 + i % count_][0]));
    return result;
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    for (int i = 0; i < count_; ++i) {
      Subgraph(graph, call.Dense(1 + i), call.GraphOutput(i),
               has_mapping_ ? call.GraphOutput(count_ + i) : nullptr);
    }
  }

 private:
  int count_;
  bool has_mapping_;
};

const Register<SubgraphOp> kSubgraph("dgl_subgraph", "_contrib_mxdgl_subgraph");

}  // namespace
}  // namespace mxdgl
