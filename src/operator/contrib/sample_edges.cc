#include "kernel/sampling/sample_edges.h"

#include <algorithm>
#include <array>

#include "kernel/structure/scatter_rows.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class DrawingOp : public Operator {
 protected:
  explicit DrawingOp(Attributes& attributes)
      : replace_(attributes.Bool("replace", false)), has_key_(attributes.Bool("key", true)) {
    // Each optional input is present if the boolean attribute of the same name is set.
    inputs = {{"graph", Input::kGraph}, {"nodes", Input::kVector}};
    if (has_key_) inputs.push_back({"key", Input::kVector});
    for (const char* name : {"prob", "allowed", "exclude_edges"}) {
      const bool is_given = attributes.Bool(name, false);
      optional_.push_back(is_given ? static_cast<int>(inputs.size()) : 0);
      if (is_given) inputs.push_back({name, Input::kVector});
    }
  }

  // The result points into `arrays`.
  EdgeDraw DrawOf(const Call& call, std::array<Array, 3>& arrays) const {
    const auto optional = [&](int i) -> const Array* {
      return optional_[i] ? &(arrays[i] = call.Dense(optional_[i])) : nullptr;
    };
    const uint64_t key = has_key_ ? ReadKey(call.Dense(2)) : DrawSamplerKey(call);
    return {replace_, key, optional(0), optional(1), optional(2)};
  }

 private:
  bool replace_;
  bool has_key_;
  std::vector<int> optional_;
};

// The result has a row for each of `nodes`. With `scatter` it has the graph's shape instead, or
// with `transpose` too that of the graph's reverse.
class SampleEdgesOp final : public DrawingOp {
 public:
  explicit SampleEdgesOp(Attributes& attributes)
      : DrawingOp(attributes),
        fanout_(attributes.Int("fanout", -1, kMaxLength)),
        stream_(attributes.Int("stream", 0, INT64_MAX, 0)),
        scatters_(attributes.Bool("scatter", false)),
        transposes_(attributes.Bool("transpose", false)) {
    if (transposes_ && !scatters_) Fail("transpose needs scatter");
    outputs = {Output::Of(Output::kCsr, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (transposes_) return {{shapes[0][1], shapes[0][0]}};
    return {{shapes[scatters_ ? 0 : 1][0], shapes[0][1]}};
  }

  void Forward(const Call& call) const override {
    std::array<Array, 3> arrays;
    const Csr graph = call.Graph(0);
    const Array nodes = call.Dense(1);
    const EdgeDraw draw = DrawOf(call, arrays);
    if (!scatters_) return SampleEdges(graph, nodes, draw, fanout_, stream_, call.GraphOutput(0));

    Csr rows;
    SampleEdges(graph, nodes, draw, fanout_, stream_, [&](int64_t num_edges) {
      const CsrBuffers out = {Scratch<int64_t>(nodes.rows() + 1), Scratch<int64_t>(num_edges),
                              Scratch<int64_t>(num_edges)};
      rows = {graph.name, nodes.rows(), graph.num_cols, num_edges,
              out.indptr, out.indices,  out.values,     DType::kInt64};
      return out;
    });
    ScatterRows(rows, nodes, transposes_, call.DenseOutput(0).shape, call.GraphOutput(0));
  }

 private:
  int64_t fanout_;
  int64_t stream_;
  bool scatters_;
  bool transposes_;
};

// Outputs a graph for each layer, the nodes and the counts, sized for the largest possible sample.
class SampleLayersOp final : public DrawingOp {
 public:
  explicit SampleLayersOp(Attributes& attributes)
      : DrawingOp(attributes), fanouts_(attributes.Ints("fanouts", 0, kMaxLength)) {
    if (fanouts_.empty()) Fail("fanouts must not be empty");
    outputs.resize(fanouts_.size(), Output::Of(Output::kCsr, DType::kInt32));
    outputs.resize(fanouts_.size() + 2, Output::Of(Output::kDense, DType::kInt64));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (shapes[0][0] != shapes[0][1]) Fail("graph must be square, got ", ToString(shapes[0]));
    std::vector<Shape> result;
    int64_t most = shapes[1][0];
    for (const int64_t fanout : fanouts_) {
      const int64_t next = std::min(most * (fanout + 1), shapes[1][0] + shapes[0][0]);
      result.push_back({std::exchange(most, next), next});
    }
    result.insert(result.end(), {{most + 1}, {static_cast<int64_t>(fanouts_.size())}});
    return result;
  }

  void Forward(const Call& call) const override {
    const int count = static_cast<int>(fanouts_.size());
    std::vector<SampledLayer> layers;
    for (int i = 0; i < count; ++i) {
      layers.push_back({fanouts_[i], call.DenseOutput(i).rows(), call.GraphOutput(i)});
    }
    std::array<Array, 3> arrays;
    SampleLayers(call.Graph(0), call.Dense(1), DrawOf(call, arrays), layers,
                 call.DenseOutput(count).As<int64_t>(), call.DenseOutput(count + 1).As<int64_t>());
  }

 private:
  std::vector<int64_t> fanouts_;
};

const Register<SampleEdgesOp> kSampleEdges("sample_neighbors", "_contrib_mxdgl_sample_edges");
const Register<SampleLayersOp> kSampleLayers("NeighborSampler", "_contrib_mxdgl_sample_layers");

}  // namespace
}  // namespace mxdgl
