#include "kernel/sampling/random_walk.h"

#include <algorithm>

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// After the nodes and the key come the graphs, each followed by its weights if `weighted` says so.
class RandomWalkOp final : public Operator {
 public:
  explicit RandomWalkOp(Attributes& attributes)
      : length_(attributes.Int("length", 0, kMaxLength - 1)),
        is_weighted_(attributes.Ints("weighted", 0, 1)),
        options_{attributes.Ints("path", 0, static_cast<int64_t>(is_weighted_.size()) - 1),
                 attributes.Float("restart_prob", 0), attributes.Float("p", 1),
                 attributes.Float("q", 1), 0} {
    if (options_.path.empty()) Fail("path must not be empty");
    if (options_.stop_probability < 0 || options_.stop_probability > 1) {
      Fail("restart_prob must be in [0, 1], got ", options_.stop_probability);
    }
    if (std::min(options_.p, options_.q) < 1e-30 || std::max(options_.p, options_.q) > 1e30) {
      Fail("p and q must be from 1e-30 to 1e30, got ", options_.p, " and ", options_.q);
    }
    inputs = {{"nodes", Input::kVector}, {"key", Input::kVector}};
    for (const int64_t has_weights : is_weighted_) {
      graph_inputs_.push_back(static_cast<int>(inputs.size()));
      inputs.push_back({"graph", Input::kGraph});
      if (has_weights) inputs.push_back({"prob", Input::kVector});
    }
    outputs = {Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const std::vector<int64_t>& path = options_.path;
    const auto shape_at = [&](size_t step) {
      return shapes[graph_inputs_[path[step % path.size()]]];
    };
    for (int64_t step = 1; step < std::min<int64_t>(length_, path.size() + 1); ++step) {
      if (shape_at(step - 1)[1] != shape_at(step)[0]) {
        Fail("each step must start among the nodes where the last one ended, got ",
             shape_at(step - 1)[1], " and then ", shape_at(step)[0], " nodes at step ", step);
      }
    }
    const bool is_biased = options_.p != 1 || options_.q != 1;
    if (is_biased && (graph_inputs_.size() > 1 || shape_at(0)[0] != shape_at(0)[1])) {
      Fail("p and q need one square graph");
    }
    if (shapes[0][0] * (length_ + 1) > kMaxLength) {
      Fail("the traces must have at most ", kMaxLength, " elements, got ", shapes[0][0],
           " walks of length ", length_);
    }
    return {{shapes[0][0], length_ + 1}};
  }

  void Forward(const Call& call) const override {
    std::vector<WalkGraph> graphs;
    for (size_t i = 0; i < graph_inputs_.size(); ++i) {
      graphs.push_back({call.Graph(graph_inputs_[i]), std::nullopt});
      if (is_weighted_[i]) graphs.back().probability = call.Dense(graph_inputs_[i] + 1);
    }
    WalkOptions options = options_;
    options.key = ReadKey(call.Dense(1));
    RandomWalk(graphs, call.Dense(0), options, call.DenseOutput(0));
  }

 private:
  int64_t length_;
  std::vector<int64_t> is_weighted_;
  WalkOptions options_;
  std::vector<int> graph_inputs_;
};

const Register<RandomWalkOp> kRandomWalk("random_walk", "_contrib_mxdgl_random_walk");

}  // namespace
}  // namespace mxdgl
