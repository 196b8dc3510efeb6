// spmm reduces messages into destinations or, with `transpose`, into sources.
#include "kernel/message/spmm.h"
#include "kernel/dense/bias_activation.h"
#include "operator/dropout_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class SpmmOp final : public Operator {
 public:
  explicit SpmmOp(Attributes& attributes) {
    using Form = std::pair<BinaryOp, Target>;  // The operation, and where its first operand lives.
    std::tie(message_.op, message_.lhs.target) =
        attributes.Choice<Form>("op", {{"copy_lhs", {BinaryOp::kCopy, Target::kSource}},
                                       {"copy_rhs", {BinaryOp::kCopy, Target::kEdge}},
                                       {"add", {BinaryOp::kAdd, Target::kSource}},
                                       {"sub", {BinaryOp::kSub, Target::kSource}},
                                       {"mul", {BinaryOp::kMul, Target::kSource}},
                                       {"div", {BinaryOp::kDiv, Target::kSource}},
                                       {"add_relu", {BinaryOp::kAddRelu, Target::kSource}}});
    message_.rhs.target = Target::kEdge;
    // Only symbols that were saved by release 0.1.0 set this attribute.
    uses_stored_weights_ = attributes.Bool("stored_weights", !attributes.Has("op"));
    ReadReducer(attributes);

    inputs = {{"graph", Input::kGraph},
              {message_.lhs.target == Target::kSource ? "lhs" : "rhs", Input::kFeatures}};
    inputs[1].may_be_csr = message_.lhs.target == Target::kSource;  // Such as bags of words.
    if (is_binary()) inputs.push_back({"rhs", Input::kFeatures});
    dropout_ = DropoutOption(attributes, inputs);
    // With `own_rows`, a second result holds the first rows of lhs: the destinations' own. Their
    // gradient is then added in place, where a slice would need a second array as long as lhs.
    has_own_rows_ = attributes.Bool("own_rows", false);
    adds_own_rows_ = attributes.Bool("add_own_rows", false);  // To the first result, as in GIN.
    if (reads_own_rows() && message_.lhs.target != Target::kSource) Fail("own_rows needs lhs");
    if (attributes.Bool("transpose", false)) Transpose();
    outputs.assign(1 + has_own_rows_, Output::TypedLike(Output::kDense, 1));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const Shape& graph = shapes[0];
    const Target lhs = message_.lhs.target;
    if (lhs == Target::kSource) CheckRows(inputs[1], shapes[1], graph[1], "sources");
    if (lhs == Target::kDestination) CheckRows(inputs[1], shapes[1], graph[0], "destinations");
    if (message_.op == BinaryOp::kAddRelu && !std::equal(shapes[1].begin() + 1, shapes[1].end(),
                                                         shapes[2].begin() + 1, shapes[2].end())) {
      Fail("the features of nodes and of edges must have rows of one shape, got shapes ",
           ToString(shapes[1]), " and ", ToString(shapes[2]));
    }
    const int64_t rows = graph[target_ == Target::kSource];
    const Shape result = BroadcastOperands(*this, shapes, 1, is_binary() ? 2 : 1, rows);
    if (!reads_own_rows()) return {result};
    if (graph[0] > graph[1]) {
      Fail("the destinations must be the first sources, got a graph of shape ", ToString(graph));
    }
    const Shape own = BroadcastOperands(*this, shapes, 1, 1, graph[0]);
    if (adds_own_rows_ && own != result) {
      Fail("rhs must not widen rows of shape ", ToString(own), ", got ", ToString(result));
    }
    return {result, own};
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const Message message = MessageOf(call, graph);
    Spmm(graph, message, reducer_, {call.DenseOutput(0), target_}, {});
    if (has_own_rows_) Copy(message.lhs.array.FirstRows(graph.num_rows), call.DenseOutput(1));
    if (adds_own_rows_) AddTo(call.DenseOutput(0), message.lhs.array.FirstRows(graph.num_rows));
  }

  void Backward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    SpmmGradient(graph, MessageOf(call, graph), reducer_, {call.OutputGradient(0), target_},
                 call.InputGradient(1), is_binary() ? call.InputGradient(2) : nullptr);
    if (!reads_own_rows() || !call.InputGradient(1)) return;
    const Array own = call.InputGradient(1)->FirstRows(graph.num_rows);
    if (has_own_rows_) AddTo(own, call.OutputGradient(1));
    if (adds_own_rows_) AddTo(own, call.OutputGradient(0));
  }

 private:
  bool is_binary() const { return message_.op != BinaryOp::kCopy; }
  bool reads_own_rows() const { return has_own_rows_ || adds_own_rows_; }

  // `norm` is GraphConv's. Fusing it saves a pass over the features before and after the sum.
  void ReadReducer(Attributes& attributes) {
    using Norms = std::pair<DegreeNorm, DegreeNorm>;
    const Norms none = {DegreeNorm::kNone, DegreeNorm::kNone};
    const Norms norms =
        attributes.Choice<Norms>("norm", {{"none", none},
                                          {"left", {DegreeNorm::kFull, DegreeNorm::kNone}},
                                          {"right", {DegreeNorm::kNone, DegreeNorm::kFull}},
                                          {"both", {DegreeNorm::kSqrt, DegreeNorm::kSqrt}}});
    const Reduction reduction = ReadReduction(attributes, "reduce");
    const bool is_sum = reduction.reducer == Reducer::kSum && !reduction.is_mean;
    if (norms != none && !is_sum) Fail("norm must be 'none' unless reduce is 'sum'");
    reducer_ = reduction.reducer;
    if (message_.op == BinaryOp::kAddRelu && reducer_ != Reducer::kSum)
      Fail("reduce must be 'sum' or 'mean' if op is 'add_relu'");
    message_.source_norm = {norms.first};
    message_.destination_norm = {reduction.is_mean ? DegreeNorm::kFull : norms.second};
    uses_parent_degrees_ = attributes.Has("norm") && is_sum;
  }

  // Makes messages flow from destinations to sources.
  void Transpose() {
    if (uses_parent_degrees_ || reads_own_rows()) Fail("transpose takes neither norm nor own_rows");
    target_ = Target::kSource;
    if (message_.lhs.target == Target::kSource) message_.lhs.target = Target::kDestination;
    std::swap(message_.source_norm, message_.destination_norm);
  }

  Message MessageOf(const Call& call, const Csr& graph) const {
    Message message = message_;
    message.lhs.array = call.Dense(1);
    if (is_binary()) message.rhs.array = call.Dense(2);
    message.use_stored_weights = uses_stored_weights_ && graph.has_weights();
    message.dropout = dropout_.For(call);
    if (uses_parent_degrees_ && graph.parent_degrees) {
      message.destination_norm.parent_degrees = graph.parent_degrees;
      message.source_norm.parent_degrees = graph.parent_degrees + graph.num_rows;
    }
    return message;
  }

  Message message_;
  Target target_ = Target::kDestination;
  Reducer reducer_;
  DropoutOption dropout_;
  bool uses_stored_weights_;
  bool uses_parent_degrees_;
  bool has_own_rows_;
  bool adds_own_rows_;
};

const Register<SpmmOp> kSpmm("spmm", "_contrib_spmm");

}  // namespace
}  // namespace mxdgl
