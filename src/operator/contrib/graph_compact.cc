#include "kernel/structure/graph_compact.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class GraphCompactOp final : public Operator {
 public:
  explicit GraphCompactOp(Attributes& attributes)
      : sizes_(attributes.Ints("graph_sizes", 0, kMaxLength)),
        count_(static_cast<int>(sizes_.size())),
        has_mapping_(attributes.Bool("return_mapping", false)) {
    const int64_t num_args = attributes.Int("num_args", 2, kMaxInputs, 2 * count_);
    if (count_ == 0 || num_args != 2 * count_) {
      Fail("graph_sizes must have one size for each graph and its id array, got ", count_,
           " sizes for ", num_args, " arrays");
    }
    for (int i = 0; i < count_; ++i) inputs.push_back({"graph" + std::to_string(i), Input::kGraph});
    for (int i = 0; i < count_; ++i)
      inputs.push_back({"varray" + std::to_string(i), Input::kVector});
    outputs.resize(count_, Output::Of(Output::kCsr, DType::kInt64));
    for (int i = 0; i < count_ && has_mapping_; ++i) {
      outputs.push_back(Output::TypedLike(Output::kCsr, i));
    }
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (sizes_[i % count_] > shapes[i][0]) {
        Fail("graph_sizes must be at most the length of ", inputs[i].name, ", ", shapes[i][0],
             ", got ", sizes_[i % count_]);
      }
    }
    std::vector<Shape> result;
    for (size_t i = 0; i < outputs.size(); ++i) result.push_back(Shape(2, sizes_[i % count_]));
    return result;
  }

  void Forward(const Call& call) const override {
    for (int i = 0; i < count_; ++i) {
      GraphCompact(call.Graph(i), call.Dense(count_ + i), sizes_[i], call.GraphOutput(i),
                   has_mapping_ ? call.GraphOutput(count_ + i) : nullptr);
    }
  }

 private:
  std::vector<int64_t> sizes_;
  int count_;
  bool has_mapping_;
};

const Register<GraphCompactOp> kGraphCompact("graph_compact", "_contrib_graph_compact");

}  // namespace
}  // namespace mxdgl
