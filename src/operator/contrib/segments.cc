// Segment operators reuse the graph kernels: segments are destinations, and rows are edges.
#include "kernel/message/segments.h"

#include "kernel/dense/gather_rows.h"
#include "kernel/message/edge_softmax.h"
#include "kernel/message/spmm.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class SegmentOp : public Operator {
 protected:
  SegmentOp() {
    inputs = {{"seglen", Input::kVector}, {"value", Input::kFeatures}};
    outputs = {Output::TypedLike(Output::kDense, 1)};
  }

  static Csr GraphOf(const Call& call) { return SegmentGraph(call.Dense(0), call.Dense(1)); }
};

class SegmentReduceOp final : public SegmentOp {
 public:
  explicit SegmentReduceOp(Attributes& attributes)
      : reduction_(ReadReduction(attributes, "reducer")) {}

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    Shape shape = shapes[1];
    shape[0] = shapes[0][0];
    return {shape};
  }

  void Forward(const Call& call) const override {
    Spmm(GraphOf(call), MessageOf(call), reduction_.reducer,
         {call.DenseOutput(0), Target::kDestination}, {});
  }

  void Backward(const Call& call) const override {
    SpmmGradient(GraphOf(call), MessageOf(call), reduction_.reducer,
                 {call.OutputGradient(0), Target::kDestination}, call.InputGradient(1), nullptr);
  }

 private:
  Message MessageOf(const Call& call) const {
    Message message;
    message.lhs = {call.Dense(1), Target::kEdge};
    if (reduction_.is_mean) message.destination_norm = {DegreeNorm::kFull};
    return message;
  }

  Reduction reduction_;
};

class SegmentSoftmaxOp final : public SegmentOp {
 public:
  explicit SegmentSoftmaxOp(Attributes&) {}

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {shapes[1]};
  }

  void Forward(const Call& call) const override {
    EdgeSoftmax(GraphOf(call), Target::kDestination, call.Dense(1), call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    EdgeSoftmaxGradient(GraphOf(call), Target::kDestination, call.DenseOutput(0),
                        call.OutputGradient(0), *call.InputGradient(1));
  }
};

// The lengths cannot give the result its shape, so it has as many rows as a third input.
class SegmentBroadcastOp final : public SegmentOp {
 public:
  explicit SegmentBroadcastOp(Attributes&) {
    inputs.push_back({"like", Input::kVector});
    inputs.back().is_read = false;
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRows(inputs[1], shapes[1], shapes[0][0], "segments");
    Shape shape = shapes[1];
    shape[0] = shapes[2][0];
    return {shape};
  }

  void Forward(const Call& call) const override {
    Copy(call, {call.Dense(1), Target::kDestination}, {call.DenseOutput(0), Target::kEdge});
  }

  void Backward(const Call& call) const override {
    Copy(call, {call.OutputGradient(0), Target::kEdge},
         {*call.InputGradient(1), Target::kDestination});
  }

 private:
  static void Copy(const Call& call, const Operand& from, const Operand& to) {
    Spmm(SegmentGraph(call.Dense(0), call.DenseOutput(0)), {BinaryOp::kCopy, from, {}},
         Reducer::kSum, to, {});
  }
};

// The rows that are left out go to one spare row after the result.
class SegmentTopkOp final : public SegmentOp {
 public:
  explicit SegmentTopkOp(Attributes& attributes) : k_(attributes.Int("k", 1, kMaxLength)) {}

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    CheckRank(inputs[1], shapes[1], 2, "(rows, width)");
    if (shapes[0][0] * k_ >= kMaxLength)
      Fail("k times the segments must be below 2^31, got k ", k_);
    return {{shapes[0][0], k_, shapes[1][1]}};
  }

  void Forward(const Call& call) const override {
    const Array out = call.DenseOutput(0), padded = Padded(out);
    if (out.width() == 0) return;
    SumRows(call.Dense(1), PlacesOf(call).As<int64_t>(), padded);
    Copy(padded, out);
  }

  void Backward(const Call& call) const override {
    const Array padded = Padded(call.DenseOutput(0));
    Copy(call.OutputGradient(0), ClearAfter(padded, padded.rows() - 1));
    GatherRows(padded, PlacesOf(call), *call.InputGradient(1));
  }

 private:
  Array Padded(const Array& out) const {
    return Scratch(out.dtype, {out.rows() * k_ + 1, out.shape[2]});
  }

  Array PlacesOf(const Call& call) const {
    const Array places = Scratch(DType::kInt64, {call.Dense(1).rows()});
    RankRows(GraphOf(call), call.Dense(1), k_, places.As<int64_t>());
    return places;
  }

  int64_t k_;
};

const Register<SegmentBroadcastOp> kBroadcast("segment_broadcast", "_contrib_segment_broadcast");
const Register<SegmentTopkOp> kTopk("segment_topk", "_contrib_segment_topk");
const Register<SegmentReduceOp> kReduce("segment_reduce", "_contrib_segment_reduce");
const Register<SegmentSoftmaxOp> kSoftmax("segment_softmax", "_contrib_segment_softmax");

}  // namespace
}  // namespace mxdgl
