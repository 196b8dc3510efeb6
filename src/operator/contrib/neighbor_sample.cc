// One sampler under three interfaces, which differ in their inputs and outputs.
#include "kernel/sampling/neighbor_sample.h"

#include "kernel/core/random.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

enum class Interface { kPlain, kUniform, kNonUniform };

template <Interface kInterface>
class NeighborSampleOp final : public Operator {
 public:
  explicit NeighborSampleOp(Attributes& attributes)
      : count_(ReadNumRequests(attributes, kFirstSeeds)),
        options_{attributes.Int("num_hops", 0, INT64_MAX, 1),
                 attributes.Int("num_neighbor", -1, kMaxLength, 2),
                 attributes.Int("max_num_vertices", 0, kMaxLength - 1, 100)} {
    if (kIsPlain && count_ != 1) Fail("num_args must be 2, got ", count_ + 1);
    inputs = {{"csr_matrix", Input::kGraph}};
    if (kIsWeighted) inputs.push_back({"probability", Input::kVector});
    for (int i = 0; i < count_; ++i) {
      const std::string name = kIsPlain ? "seed_array" : "seed_arrays[" + std::to_string(i) + "]";
      inputs.push_back({name, Input::kVector});
    }
    const auto add_outputs = [&](Output output) { outputs.insert(outputs.end(), count_, output); };
    add_outputs(Output::Of(Output::kDense, DType::kInt64));
    add_outputs(Output::TypedLike(Output::kCsr, 0));
    if (kIsWeighted) add_outputs(Output::Of(Output::kDense, DType::kFloat32));
    if (!kIsPlain) add_outputs(Output::Of(Output::kDense, DType::kInt64));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const int64_t num_nodes = shapes[0][0], max_vertices = options_.max_num_vertices;
    if (shapes[0][1] != num_nodes) Fail("csr_matrix must be square, got ", ToString(shapes[0]));
    if (kIsWeighted) CheckRows(inputs[1], shapes[1], num_nodes, "vertices");
    std::vector<Shape> result(count_, {kIsPlain ? max_vertices : max_vertices + 1});
    result.resize(2 * count_, {max_vertices, num_nodes});
    result.resize(outputs.size(), {max_vertices});
    return result;
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const Array probability = kIsWeighted ? call.Dense(1) : Array();
    const uint64_t key = call.DrawKey();
    for (int i = 0; i < count_; ++i) {
      const auto output = [&](int kind) { return call.DenseOutput(kind * count_ + i).data; };
      const NeighborSampleOutputs out = {
          static_cast<int64_t*>(output(0)), call.GraphOutput(count_ + i),
          kIsPlain ? nullptr : static_cast<int64_t*>(output(kIsWeighted ? 3 : 2)),
          kIsWeighted ? static_cast<float*>(output(2)) : nullptr};
      const int64_t found =
          NeighborSample(graph, kIsWeighted ? &probability : nullptr, call.Dense(kFirstSeeds + i),
                         options_, RandomStream(key, i).Next(), out);
      if (!kIsPlain) Store(out.vertices + options_.max_num_vertices, found);
    }
  }

 private:
  static constexpr bool kIsPlain = kInterface == Interface::kPlain;
  static constexpr bool kIsWeighted = kInterface == Interface::kNonUniform;
  static constexpr int kFirstSeeds = kIsWeighted ? 2 : 1;

  int count_;
  NeighborSampleOptions options_;
};

const Register<NeighborSampleOp<Interface::kPlain>> kPlain("neighbor_sample",
                                                           "_contrib_neighbor_sample");
const Register<NeighborSampleOp<Interface::kUniform>> kUniform(
    "dgl_csr_neighbor_uniform_sample", "_contrib_mxdgl_csr_neighbor_uniform_sample");
const Register<NeighborSampleOp<Interface::kNonUniform>> kNonUniform(
    "dgl_csr_neighbor_non_uniform_sample", "_contrib_mxdgl_csr_neighbor_non_uniform_sample");

}  // namespace
}  // namespace mxdgl
