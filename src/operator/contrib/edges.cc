#include "kernel/structure/edges.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class CountIdsOp final : public Operator {
 public:
  explicit CountIdsOp(Attributes&) {
    inputs = {{"graph", Input::kGraph}};
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>&) const override { return {{1}}; }

  void Forward(const Call& call) const override {
    Store(call.DenseOutput(0).As<int64_t>(), CountIds(call.Graph(0)));
  }
};

// `like` is an empty graph with a row for each edge, since no shape can follow from a graph's
// edges.
class EdgesOp final : public Operator {
 public:
  explicit EdgesOp(Attributes& attributes) {
    inputs = {{"graph", Input::kGraph}, {"like", Input::kGraph}};
    outputs.resize(2 + attributes.Bool("ids", false), Output::Of(Output::kDense, DType::kInt64));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return std::vector<Shape>(outputs.size(), {shapes[1][0]});
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    CheckRows(inputs[1], call.Header(1).shape, graph.num_edges, "edges");
    const Array last = call.DenseOutput(outputs.size() - 1);
    ListEdges(graph, call.DenseOutput(0), call.DenseOutput(1),
              outputs.size() > 2 ? &last : nullptr);
  }
};

class FindEdgesOp final : public Operator {
 public:
  explicit FindEdgesOp(Attributes&) {
    inputs = {{"graph", Input::kGraph}, {"eids", Input::kVector}};
    outputs.resize(2, Output::Of(Output::kDense, DType::kInt64));
    outputs.push_back(Output::TypedLike(Output::kDense, 0));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return std::vector<Shape>(3, shapes[1]);
  }

  void Forward(const Call& call) const override {
    FindEdges(call.Graph(0), call.Dense(1), call.DenseOutput(0), call.DenseOutput(1),
              call.DenseOutput(2));
  }
};

const Register<CountIdsOp> kCountIds("count_ids", "_contrib_mxdgl_count_ids");
const Register<EdgesOp> kEdges("edges", "_contrib_mxdgl_edges");
const Register<FindEdgesOp> kFindEdges("find_edges", "_contrib_mxdgl_find_edges");

}  // namespace
}  // namespace mxdgl
