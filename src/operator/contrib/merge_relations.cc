// The last step of gspmm over several relations. The inputs alternate: a graph, and its result.
#include "kernel/message/merge_relations.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class MergeRelationsOp final : public Operator {
 public:
  explicit MergeRelationsOp(Attributes& attributes)
      : reduction_(ReadReduction(attributes, "reduce")) {
    const int64_t count = attributes.Int("num_relations", 1, kMaxInputs / 2);
    for (int i = 0; i < count; ++i) {
      inputs.push_back({"graph" + std::to_string(i), Input::kGraph});
      inputs.push_back({"result" + std::to_string(i), Input::kFeatures});
    }
    outputs = {Output::TypedLike(Output::kDense, 1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    for (size_t i = 1; i < shapes.size(); i += 2) {
      CheckRows(inputs[i], shapes[i], shapes[i - 1][0], "destinations");
      if (shapes[i] != shapes[1]) {
        Fail("relations into one node type must give one shape, got ", ToString(shapes[1]), " and ",
             ToString(shapes[i]));
      }
    }
    return {shapes[1]};
  }

  void Forward(const Call& call) const override {
    MergeRelations(RelationsOf(call), reduction_, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    std::vector<const Array*> gradients;
    for (size_t i = 1; i < inputs.size(); i += 2) gradients.push_back(call.InputGradient(i));
    MergeRelationsGradient(RelationsOf(call), reduction_, call.OutputGradient(0), gradients);
  }

 private:
  std::vector<Relation> RelationsOf(const Call& call) const {
    std::vector<Relation> relations;
    for (size_t i = 0; i < inputs.size(); i += 2) {
      relations.push_back({call.Graph(i), call.Dense(i + 1)});
    }
    return relations;
  }

  Reduction reduction_;
};

const Register<MergeRelationsOp> kMergeRelations("gspmm", "_contrib_mxdgl_merge_relations");

}  // namespace
}  // namespace mxdgl
