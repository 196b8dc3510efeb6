// Segment operators reuse the graph kernels: segments are destinations, and rows are edges.
#include "kernel/message/segments.h"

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

const Register<SegmentReduceOp> kReduce("segment_reduce", "_contrib_segment_reduce");
const Register<SegmentSoftmaxOp> kSoftmax("segment_softmax", "_contrib_segment_softmax");

}  // namespace
}  // namespace mxdgl
