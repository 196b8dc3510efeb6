// As built-ins, this product is nine operators, which take longer than the scores that it serves.
#include "kernel/scoring/complex_product.h"

#include "operator/operator.h"

namespace mxdgl {
namespace {

class ComplexProductOp final : public Operator {
 public:
  explicit ComplexProductOp(Attributes& attributes)
      : conjugates_(attributes.Bool("conjugate", false)) {
    inputs = {{"a", Input::kFeatures}, {"b", Input::kFeatures}};
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    if (shapes[0] != shapes[1] || shapes[0].back() % 2 != 0) {
      Fail("a and b must have one shape, whose last axis is even, got ", ToString(shapes[0]),
           " and ", ToString(shapes[1]));
    }
    return {shapes[0]};
  }

  void Forward(const Call& call) const override {
    ComplexProduct(call.Dense(0), call.Dense(1), conjugates_, call.DenseOutput(0));
  }

  void Backward(const Call& call) const override {
    const Array a = call.Dense(0), upstream = call.OutputGradient(0);
    if (const Array* a_grad = call.InputGradient(0))
      ComplexProduct(upstream, call.Dense(1), !conjugates_, *a_grad);
    if (const Array* b_grad = call.InputGradient(1))
      ComplexProduct(conjugates_ ? a : upstream, conjugates_ ? upstream : a, true, *b_grad);
  }

 private:
  bool conjugates_;
};

const Register<ComplexProductOp> kComplexProduct("complex_product",
                                                 "_contrib_mxdgl_complex_product");

}  // namespace
}  // namespace mxdgl
