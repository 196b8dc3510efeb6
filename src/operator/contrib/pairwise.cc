#include "kernel/scoring/pairwise.h"

#include "kernel/scoring/projected_pairwise.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// a and the result may be shaped (chunks * rows, width). That saves a symbol two reshape copies.
Shape InChunks(const Shape& shape, int64_t count) {
  const int64_t rows = shape[0] / std::max<int64_t>(count, 1);
  return shape.size() == 2 && rows * count == shape[0] ? Shape{count, rows, shape[1]} : shape;
}

Array InChunks(Array array, const Call& call) {
  array.shape = InChunks(array.shape, call.Dense(1).rows());
  return array;
}

// With `projected`, each row of a is compared with b times a matrix of its own.
class PairwiseOp final : public Operator {
 public:
  explicit PairwiseOp(Attributes& attributes)
      : metric_(attributes.Choice<Metric>("metric", {{"dot", Metric::kDot},
                                                     {"l1", Metric::kL1},
                                                     {"l2", Metric::kL2},
                                                     {"modulus", Metric::kModulus}})),
        is_projected_(attributes.Bool("projected", false)) {
    inputs = {{"a", Input::kFeatures}, {"b", Input::kFeatures}};
    if (is_projected_)
      inputs.insert(inputs.end(), {{"matrices", Input::kFeatures}, {"ids", Input::kVector}});
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const Shape& b = shapes[1];
    CheckRank(inputs[1], b, 3, "(chunks, rows, width)");
    const Shape a = InChunks(shapes[0], b[0]);
    CheckRank(inputs[0], a, 3, "(chunks, rows, width) or (chunks * rows, width)");
    if (a[0] != b[0] || (!is_projected_ && a[2] != b[2])) {
      Fail("a and b must agree on the number of chunks and on the width, got shapes ", ToString(a),
           " and ", ToString(b));
    }
    if (metric_ == Metric::kModulus && a[2] % 2 != 0)
      Fail("a must have an even width to hold complex numbers, got shape ", ToString(a));
    if (is_projected_) {
      if (shapes[2] != Shape{shapes[2][0], b[2], a[2]}) {
        Fail("matrices must have shape (any, ", b[2], ", ", a[2], "), got ", ToString(shapes[2]));
      }
      if (shapes[3][0] != a[0] * a[1])
        Fail("ids must have one entry for each of the ", a[0] * a[1], " rows of a, got ",
             shapes[3][0]);
    }
    Shape result = shapes[0];
    result.back() = b[1];
    return {result};
  }

  // The gradients of b and of the matrices are summed group by group, in their own type.
  void CheckType(int input, DType dtype) const override {
    if (is_projected_ && input == 2 && dtype == DType::kFloat16)
      Fail("matrices must be float32 or float64, got float16");
  }

  void Forward(const Call& call) const override {
    if (is_projected_)
      return ProjectedPairwise(ProjectionOf(call), InChunks(call.DenseOutput(0), call));
    Pairwise(InChunks(call.Dense(0), call), call.Dense(1), metric_,
             InChunks(call.DenseOutput(0), call));
  }

  void Backward(const Call& call) const override {
    const Array out = InChunks(call.DenseOutput(0), call),
                out_grad = InChunks(call.OutputGradient(0), call);
    const Array *a_grad = call.InputGradient(0), *b_grad = call.InputGradient(1);
    if (is_projected_)
      return ProjectedPairwiseGradient(ProjectionOf(call), out, out_grad, a_grad, b_grad,
                                       call.InputGradient(2));
    PairwiseGradient(InChunks(call.Dense(0), call), call.Dense(1), metric_, out, out_grad, a_grad,
                     b_grad);
  }

 private:
  Projection ProjectionOf(const Call& call) const {
    return {InChunks(call.Dense(0), call), call.Dense(1), call.Dense(2), call.Dense(3), metric_};
  }

  Metric metric_;
  bool is_projected_;
};

const Register<PairwiseOp> kPairwise("pairwise", "_contrib_pairwise");

}  // namespace
}  // namespace mxdgl
