// `data @ weight.T`, where data of one axis are the ids of one-hot rows. A symbol does not know its
// rank while it is traced, so the choice is made here.
#include "kernel/dense/gather_rows.h"
#include "kernel/dense/linear.h"
#include "kernel/dense/transpose.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

class LinearOrLookupOp final : public Operator {
 public:
  explicit LinearOrLookupOp(Attributes&) {
    inputs = {{"data", Input::kFeatures}, {"weight", Input::kFeatures}};
    inputs[0].may_be_csr = inputs[0].may_be_ids = true;
    outputs = {Output::TypedLike(Output::kDense, 1)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    const Shape &data = shapes[0], &weight = shapes[1];
    CheckRank(inputs[1], weight, 2, "(out, in)");
    if (data.size() > 1 && data != Shape{data[0], weight[1]})
      Fail("data must be ids, or ", weight[1], " wide, got shape ", ToString(data));
    return {{data[0], weight[0]}};
  }

  void Forward(const Call& call) const override {
    const Array weight = call.Dense(1), data = FeaturesOrIds(call, 0, weight);
    const Array out = call.DenseOutput(0);
    if (out.size() == 0) return;
    if (data.shape.size() > 1) return Linear({{data, weight, true}}, {}, {out});
    const Array table = Scratch(weight.dtype, {weight.width(), weight.rows()});
    Transpose(weight, table);
    GatherRows(table, data, out);
  }

  void Backward(const Call& call) const override {
    const Array weight = call.Dense(1), data = call.Dense(0), out_grad = call.OutputGradient(0);
    const Array *data_grad = call.InputGradient(0), *weight_grad = call.InputGradient(1);
    if (data.shape.size() > 1) {
      Product product = {data, weight, true};
      product.weight_grad = weight_grad;
      if (data_grad) product.data_grad = *data_grad;
      return LinearGradient({product}, {}, call.DenseOutput(0), {out_grad}, nullptr, nullptr);
    }
    if (data_grad) Clear(*data_grad);
    if (!weight_grad) return;
    const Array table_grad = Scratch(weight.dtype, {weight.width(), weight.rows()});
    GatherRowsGradient(data, out_grad, table_grad);
    Transpose(table_grad, *weight_grad);
  }
};

const Register<LinearOrLookupOp> kLinearOrLookup("linear_or_lookup",
                                                 "_contrib_mxdgl_linear_or_lookup");

}  // namespace
}  // namespace mxdgl
