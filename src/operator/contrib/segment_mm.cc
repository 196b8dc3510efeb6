#include "kernel/dense/segment_mm.h"

#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

template <Grouping kGrouping>
class SegmentMmOp final : public Operator {
 public:
  explicit SegmentMmOp(Attributes&) {
    inputs = {{"a", Input::kFeatures},
              {"b", Input::kFeatures},
              {kHasLengths ? "seglen_a" : "idx_b", Input::kVector}};
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const Shape &a = shapes[0], &b = shapes[1];
    CheckRank(inputs[0], a, 2, "(rows, K)");
    CheckRank(inputs[1], b, 3, "(matrices, K, M)");
    if (a[1] != b[1])
      Fail("a and b must agree on K, got shapes ", ToString(a), " and ", ToString(b));
    const int64_t length = kHasLengths ? b[0] : a[0];
    if (shapes[2][0] != length) {
      Fail(inputs[2].name, " must have one entry for each of the ", length,
           kHasLengths ? " matrices of b" : " rows of a", ", got ", shapes[2][0]);
    }
    return {{a[0], b[2]}};
  }

  void Forward(const Call& call) const override {
    SegmentMm(call.Dense(0), call.Dense(1), call.Dense(2), kGrouping, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    SegmentMmGradient(call.Dense(0), call.Dense(1), call.Dense(2), kGrouping,
                      call.OutputGradient(0), call.InputGradient(0), call.InputGradient(1));
  }

 private:
  static constexpr bool kHasLengths = kGrouping == Grouping::kLengths;
};

const Register<SegmentMmOp<Grouping::kLengths>> kSegmentMm("segment_mm", "_contrib_segment_mm");
const Register<SegmentMmOp<Grouping::kIndices>> kGatherMm("gather_mm", "_contrib_gather_mm");

}  // namespace
}  // namespace mxdgl
