#include "kernel/sample_edges.h"

#include <array>

#include "kernel/random.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class SampleEdgesOp final : public Operator {
 public:
  explicit SampleEdgesOp(Attributes& attributes)
      : fanout_(attributes.Int("fanout", -1, kMaxLength)),
        replace_(attributes.Bool("replace", false)),
        stream_(attributes.Int("stream", 0, INT64_MAX, 0)) {
    inputs = {{"graph", Input::kGraph}, {"nodes", Input::kVector}, {"key", Input::kVector}};
    // An attribute of its name announces each optional input.
    for (const char* name : {"prob", "allowed", "exclude_edges"}) {
      const bool is_given = attributes.Bool(name, false);
      optional_.push_back(is_given ? static_cast<int>(inputs.size()) : 0);
      if (is_given) inputs.push_back({name, Input::kVector});
    }
    outputs = {Output::Of(Output::kCsr, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {{shapes[1][0], shapes[0][1]}};
  }

  void Forward(const Call& call) const override {
    std::array<Array, 3> arrays;
    const auto optional = [&](int i) -> const Array* {
      return optional_[i] ? &(arrays[i] = call.Dense(optional_[i])) : nullptr;
    };
    const uint64_t key = RandomStream(ReadKey(call.Dense(2)), stream_).Next();
    SampleEdges(call.Graph(0), call.Dense(1),
                {fanout_, replace_, key, optional(0), optional(1), optional(2)},
                call.GraphOutput(0));
  }

 private:
  int64_t fanout_;
  bool replace_;
  int64_t stream_;  // Calls that share a key draw independently if they differ in this.
  std::vector<int> optional_;
};

const Register<SampleEdgesOp> kSampleEdges("sample_neighbors", "_contrib_mxdgl_sample_edges");

}  // namespace
}  // namespace mxdgl
