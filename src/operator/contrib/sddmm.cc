// sddmm is generalised SpMM (kernel/message/spmm.h) with edges as its target.
#include "kernel/message/spmm.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// A CSR's shape does not tell its number of edges. The result is as long as an operand that belongs
// to edges, or else as the attribute num_edges, or else one shorter than the input `shape_proxy`.
class SddmmOp final : public Operator {
 public:
  explicit SddmmOp(Attributes& attributes) {
    enum Form { kBinary, kDot, kCopyLhs, kCopyRhs };
    const auto [op, form] = attributes.Choice<std::pair<BinaryOp, Form>>(
        "op", {{"add", {BinaryOp::kAdd, kBinary}},
               {"sub", {BinaryOp::kSub, kBinary}},
               {"mul", {BinaryOp::kMul, kBinary}},
               {"div", {BinaryOp::kDiv, kBinary}},
               {"dot", {BinaryOp::kMul, kDot}},
               {"copy_lhs", {BinaryOp::kCopy, kCopyLhs}},
               {"copy_rhs", {BinaryOp::kCopy, kCopyRhs}}});
    op_ = op;
    is_dot_ = form == kDot;
    const std::pair u = {"u", Target::kSource}, e = {"e", Target::kEdge},
                    v = {"v", Target::kDestination};
    const Target lhs_target = attributes.Choice<Target>("lhs_target", {u, e, v});
    const Target rhs_target = attributes.Choice<Target>("rhs_target", {v, e, u});
    num_edges_ = attributes.Int("num_edges", 0, kMaxLength, -1);

    inputs = {{"graph", Input::kGraph}};
    if (form != kCopyRhs) AddOperand("lhs", lhs_target);
    if (form != kCopyLhs) AddOperand("rhs", rhs_target);
    if (edge_operand_ == 0 && num_edges_ < 0) inputs.push_back({"shape_proxy", Input::kVector});
    outputs = {Output::TypedLike(Output::kDense, 1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const int64_t rows = edge_operand_ > 0 ? shapes[edge_operand_][0]
                         : num_edges_ >= 0 ? num_edges_
                                           : std::max<int64_t>(shapes.back()[0] - 1, 0);
    const size_t last = targets_.size();
    for (size_t i = 1; i <= last; ++i) {
      const Target target = targets_[i - 1];
      if (target == Target::kSource) CheckRows(inputs[i], shapes[i], shapes[0][1], "sources");
      if (target == Target::kEdge) CheckRows(inputs[i], shapes[i], rows, "edge ids");
      if (target == Target::kDestination)
        CheckRows(inputs[i], shapes[i], shapes[0][0], "destinations");
    }
    const auto last_axis = [&](size_t i) { return shapes[i].size() > 1 ? shapes[i].back() : 1; };
    if (is_dot_ && last_axis(1) != last_axis(2)) {
      Fail("lhs and rhs must have the same last axis for a dot product, got shapes ",
           ToString(shapes[1]), " and ", ToString(shapes[2]));
    }
    Shape shape = BroadcastOperands(*this, shapes, 1, last, rows);
    if (is_dot_ && shape.size() > 1) shape.back() = 1;
    return {shape};
  }

  void Forward(const Call& call) const override {
    const Csr graph = call.Graph(0);
    const Array out = call.DenseOutput(0);
    if (edge_operand_ == 0 && out.rows() != graph.num_edges) {
      Fail("num_edges must be the graph's, ", graph.num_edges, ", got ", out.rows());
    }
    Sddmm(graph, MessageOf(call), out);
  }

  void Backward(const Call& call) const override {
    SpmmGradient(call.Graph(0), MessageOf(call), Reducer::kSum,
                 {call.OutputGradient(0), Target::kEdge}, call.InputGradient(1),
                 targets_.size() > 1 ? call.InputGradient(2) : nullptr);
  }

 private:
  void AddOperand(const char* name, Target target) {
    if (target == Target::kEdge && edge_operand_ == 0) edge_operand_ = inputs.size();
    inputs.push_back({name, Input::kFeatures});
    inputs.back().may_be_csr = target == Target::kSource;  // Such as bags of words.
    targets_.push_back(target);
  }

  Message MessageOf(const Call& call) const {
    return {op_, {call.Dense(1), targets_.front()}, {call.Dense(targets_.size()), targets_.back()}};
  }

  BinaryOp op_;
  bool is_dot_;
  std::vector<Target> targets_;
  size_t edge_operand_ = 0;  // The first input that belongs to edges, or 0.
  int64_t num_edges_;
};

const Register<SddmmOp> kSddmm("sddmm", "_contrib_sddmm");

}  // namespace
}  // namespace mxdgl
