#include "kernel/structure/batch.h"

#include <algorithm>

#include "operator/operator.h"

namespace mxdgl {
namespace {

// The second result lists the graphs' sizes, which would take Python far longer to ask for.
class BatchOp final : public Operator {
 public:
  explicit BatchOp(Attributes& attributes) {
    inputs.resize(attributes.Int("num_graphs", 1, kMaxInputs), {"a graph", Input::kGraph});
    outputs = {Output::OfEdges(), Output::Of(Output::kDense, DType::kInt64)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    Shape total = {0, 0};
    for (const Shape& shape : shapes) total[0] += shape[0], total[1] += shape[1];
    const int64_t most = std::max(total[0], total[1]);
    if (most > kMaxLength) Fail("at most ", kMaxLength, " nodes fit, got ", most);
    return {total, {static_cast<int64_t>(shapes.size()), 3}};
  }

  void Forward(const Call& call) const override {
    std::vector<Csr> graphs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Csr& graph = graphs.emplace_back(call.Graph(i));
      if (graph.has_weights() != graphs[0].has_weights()) {
        Fail("graphs must all hold edge ids or all hold weights, got both");
      }
    }
    BatchGraphs(graphs, call.DenseOutput(0).dtype, call.GraphOutput(0), call.DenseOutput(1));
  }
};

// `like` is an empty graph that gives the result's shape, and `starts` is flattened.
class TakeGraphsOp final : public Operator {
 public:
  explicit TakeGraphsOp(Attributes&) {
    inputs = {{"packed", Input::kGraph},
              {"like", Input::kGraph},
              {"starts", Input::kVector},
              {"members", Input::kVector}};
    outputs = {Output::OfEdges()};
  }

  void CheckType(int input, DType dtype) const override {
    if (input == 2 && dtype != DType::kInt64) Fail("starts must be int64, got ", NameOf(dtype));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {shapes[1]};
  }

  void Forward(const Call& call) const override {
    const Array starts = call.Dense(2);
    TakeGraphs(call.Graph(0), starts.Reshaped({starts.rows() / 3, 3}), call.Dense(3),
               call.Header(1).shape, call.GraphOutput(0));
  }
};

// Part i has the rows from rows[i] to rows[i + 1], and likewise for columns.
class UnbatchOp final : public Operator {
 public:
  explicit UnbatchOp(Attributes& attributes)
      : rows_(attributes.Ints("rows", 0, kMaxLength)),
        columns_(attributes.Ints("columns", 0, kMaxLength)),
        num_parts_(static_cast<int64_t>(rows_.size()) - 1),
        has_mapping_(attributes.Bool("return_mapping", false)) {
    const bool are_sorted = std::is_sorted(rows_.begin(), rows_.end()) &&
                            std::is_sorted(columns_.begin(), columns_.end());
    if (num_parts_ < 1 || num_parts_ > kMaxInputs || columns_.size() != rows_.size() ||
        !are_sorted) {
      Fail("rows and columns must be the ascending bounds of 1 to ", kMaxInputs, " parts");
    }
    inputs = {{"graph", Input::kGraph}};
    outputs.resize(num_parts_, Output::OfEdges());
    if (has_mapping_) outputs.push_back(Output::OfIdLists());
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>&) const override {
    std::vector<Shape> shapes;
    for (int64_t i = 0; i < num_parts_; ++i) {
      shapes.push_back({rows_[i + 1] - rows_[i], columns_[i + 1] - columns_[i]});
    }
    shapes.push_back({num_parts_, kMaxLength});
    return shapes;
  }

  void Forward(const Call& call) const override {
    std::vector<BatchPart> parts;
    for (int i = 0; i < num_parts_; ++i) {
      parts.push_back(
          {{rows_[i], rows_[i + 1]}, {columns_[i], columns_[i + 1]}, call.GraphOutput(i)});
    }
    Unbatch(call.Graph(0), parts, has_mapping_ ? call.GraphOutput(num_parts_) : nullptr);
  }

 private:
  std::vector<int64_t> rows_;
  std::vector<int64_t> columns_;
  int64_t num_parts_;
  bool has_mapping_;
};

const Register<BatchOp> kBatch("batch", "_contrib_mxdgl_batch");
const Register<TakeGraphsOp> kTakeGraphs("take_graphs", "_contrib_mxdgl_take_graphs");
const Register<UnbatchOp> kUnbatch("unbatch", "_contrib_mxdgl_unbatch");

}  // namespace
}  // namespace mxdgl
