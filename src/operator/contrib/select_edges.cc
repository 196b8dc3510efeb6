#include "kernel/structure/select_edges.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

// A square graph takes one list of nodes, and any other the destinations and then the sources.
class SelectEdgesOp final : public Operator {
 public:
  explicit SelectEdgesOp(Attributes& attributes)
      : num_lists_(static_cast<int>(attributes.Int("node_lists", 0, 2, 0))),
        removes_ids_(attributes.Bool("eids", false)),
        removes_loops_(attributes.Bool("remove_loops", false)),
        has_mapping_(attributes.Bool("return_mapping", false)) {
    inputs = {{"graph", Input::kGraph}};
    if (num_lists_ > 0) inputs.push_back({num_lists_ == 1 ? "nodes" : "dst_nodes", Input::kVector});
    if (num_lists_ > 1) inputs.push_back({"src_nodes", Input::kVector});
    if (removes_ids_) inputs.push_back({"eids", Input::kVector});
    outputs = {Output::OfEdges()};
    if (has_mapping_) outputs.push_back(Output::OfIdLists());
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {num_lists_ ? Shape{shapes[1][0], shapes[num_lists_][0]} : shapes[0], {1, kMaxLength}};
  }

  void Forward(const Call& call) const override {
    std::vector<Array> lists;
    for (size_t i = 1; i < inputs.size(); ++i) lists.push_back(call.Dense(i));
    const EdgeFilter filter = {num_lists_ ? &lists[0] : nullptr,
                               num_lists_ ? &lists[num_lists_ - 1] : nullptr,
                               removes_ids_ ? &lists.back() : nullptr, removes_loops_};
    SelectEdges(call.Graph(0), filter, call.GraphOutput(0),
                has_mapping_ ? call.GraphOutput(1) : nullptr);
  }

 private:
  int num_lists_;
  bool removes_ids_;
  bool removes_loops_;
  bool has_mapping_;
};

const Register<SelectEdgesOp> kSelectEdges("select_edges", "_contrib_mxdgl_select_edges");

}  // namespace
}  // namespace mxdgl
