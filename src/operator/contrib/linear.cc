// MXNet does not say that a gradient is unwanted, but it drops a backward node whose results are
// all unused. So where the data's gradient may be unwanted, linear_proxy takes the same factors and
// stands for their product, which it never writes. Given that proxy as an input, linear hands it
// the gradient of the product, and leaves the data's gradient to it.
#include "kernel/dense/linear.h"

#include <numeric>
#include <utility>

#include "kernel/dense/sparse_product.h"
#include "operator/epilogue_option.h"
#include "operator/operator.h"
#include "operator/rules.h"

namespace mxdgl {
namespace {

// `array` as a matrix, whose rows are its last axis.
Array AsMatrix(const Array& array) {
  const Shape& shape = array.shape;
  const int64_t rows =
      std::accumulate(shape.begin(), shape.end() - 1, int64_t{1}, std::multiplies());
  return array.Reshaped({rows, shape.back()});
}

// What both operators take first: data and a weight, and optionally a second such pair.
class ProductsOp : public Operator {
 public:
  void CompleteShapes(std::vector<Shape>& shapes) const override {
    for (int i = 0; i < 2 * count_; i += 2) {
      Shape& weight = shapes[i + 1];
      if (weight.size() == 2 && weight[is_transposed_] < 0)
        weight[is_transposed_] = shapes[i].back();
    }
  }

 protected:
  explicit ProductsOp(Attributes& attributes)
      : count_(attributes.Bool("second", false) ? 2 : 1),
        takes_first_rows_(attributes.Bool("first_rows", false)),
        is_transposed_(attributes.Bool("transpose_weight", true)) {
    for (const std::string suffix : {"", "2"}) {
      inputs.push_back({"data" + suffix, Input::kFeatures});
      inputs.back().may_be_csr = true;
      inputs.push_back({"weight" + suffix, Input::kFeatures});
      if (count_ == 1) break;
    }
    input_dropout_ = DropoutOption(attributes, inputs, "input_dropout");
  }

  Shape ShapeOfSum(const std::vector<Shape>& shapes) const {
    Shape sums[2];
    for (int i = 0; i < count_; ++i) {
      const Shape &data = shapes[2 * i], &weight = shapes[2 * i + 1];
      CheckRank(inputs[2 * i + 1], weight, 2, is_transposed_ ? "(out, in)" : "(in, out)");
      if (data.back() != weight[is_transposed_]) {
        Fail(inputs[2 * i].name, " must be ", weight[is_transposed_],
             " wide, for a weight of shape ", ToString(weight), ", got shape ", ToString(data));
      }
      sums[i] = data;
      sums[i].back() = weight[!is_transposed_];
    }
    if (takes_first_rows_ && sums[1].size() > 1) sums[1][0] = std::min(sums[1][0], sums[0][0]);
    if (count_ == 2 && sums[0] != sums[1]) {
      Fail("both products must have one shape, got ", ToString(sums[0]), " and ",
           ToString(sums[1]));
    }
    return sums[0];
  }

  // For CSR data, the product has only the data's shape and type. GradientsOf fills in the
  // gradients.
  Product ProductAt(const Call& call, int i, int64_t rows) const {
    const Array weight = call.Dense(2 * i + 1);
    const Array data = AsMatrix(call.IsCsr(2 * i) ? call.Header(2 * i) : call.Dense(2 * i));
    // Outside np_shape mode, a weight that is really empty was taken for one of unknown width.
    if (data.width() != weight.shape[is_transposed_]) Fail(weight.name, " must not be empty");
    return {data.FirstRows(rows), weight, is_transposed_,
            i == 0 ? input_dropout_.For(call) : Dropout()};
  }

  std::vector<Product> GradientsOf(const Call& call, int64_t rows) const {
    std::vector<Product> products;
    for (int i = 0; i < count_; ++i) {
      Product& product = products.emplace_back(ProductAt(call, i, rows));
      product.weight_grad = call.InputGradient(2 * i + 1);
      if (call.InputGradient(2 * i))
        product.data_grad = ClearAfter(AsMatrix(*call.InputGradient(2 * i)), rows);
    }
    return products;
  }

  const int count_;
  const bool takes_first_rows_;  // Whether the last data may have more rows than the result.
  const bool is_transposed_;
  DropoutOption input_dropout_;
};

class LinearOp final : public ProductsOp {
 public:
  explicit LinearOp(Attributes& attributes)
      : ProductsOp(attributes), epilogue_(attributes, inputs) {
    if (attributes.Has("splits")) splits_ = attributes.Ints("splits", 1, kMaxLength);
    if (splits_.size() > 1 && !epilogue_.is_at_most_bias())
      Fail("splits allows no residual, activation or dropout");
    if (attributes.Bool("proxy", false)) {
      proxy_ = static_cast<int>(inputs.size());
      inputs.push_back({"proxy", Input::kFeatures});
    }
    outputs.assign(std::max<size_t>(splits_.size(), 1), Output::TypedLike(Output::kDense, 0));
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    Shape sum = ShapeOfSum(shapes);
    if (proxy_) CheckShape(inputs[proxy_], shapes[proxy_], sum);
    if (const int residual = epilogue_.residual();
        residual && takes_first_rows_ && count_ == 1 && sum.size() > 1) {
      sum[0] = std::min(sum[0], shapes[residual][0]);
    }
    epilogue_.CheckShapes(shapes, sum, /*bias_is_row=*/true);
    if (splits_.empty()) return {sum};
    if (std::reduce(splits_.begin(), splits_.end()) != sum.back()) {
      Fail("splits must add up to the result's width, ", sum.back(), ", got ", ToString(splits_));
    }
    std::vector<Shape> parts(splits_.size(), sum);
    for (size_t i = 0; i < parts.size(); ++i) parts[i].back() = splits_[i];
    return parts;
  }

  void Forward(const Call& call) const override {
    std::vector<Array> outs;
    for (size_t i = 0; i < outputs.size(); ++i) outs.push_back(AsMatrix(call.DenseOutput(i)));
    if (outs[0].size() == 0) return;
    const Array sum = SumLike(call, outs[0]);
    Epilogue epilogue = epilogue_.For(call);
    std::vector<Product> dense;
    for (int i = 0; i < count_; ++i) {
      const Product product = ProductAt(call, i, sum.rows());
      if (!call.IsCsr(2 * i)) {
        dense.push_back(product);
        continue;
      }
      const Array sparse = SparseProduct(call.Graph(2 * i), product);
      if (epilogue.residual) AddTo(sparse, *epilogue.residual);
      epilogue.residual = sparse;
    }
    if (epilogue.residual) epilogue.residual->shape = sum.shape;
    Linear(dense, epilogue, outs);
  }

  void Backward(const Call& call) const override {
    std::vector<Array> out_grads;
    for (size_t i = 0; i < outputs.size(); ++i)
      out_grads.push_back(AsMatrix(call.OutputGradient(i)));
    const Array out = AsMatrix(call.DenseOutput(0));
    const std::vector<Product> products = GradientsOf(call, out.rows());
    const Array* sum_grads[] = {epilogue_.ResidualGradient(call),
                                proxy_ ? call.InputGradient(proxy_) : nullptr};

    if (sum_grads[1]) ClearAfter(AsMatrix(*sum_grads[1]), out.rows());

    std::vector<Product> dense = products;
    bool needs_sum_grad = sum_grads[0] || sum_grads[1];
    for (int i = 0; i < count_; ++i) {
      if (call.IsCsr(2 * i))
        needs_sum_grad |= std::exchange(dense[i].weight_grad, nullptr) != nullptr;
    }
    Array sum_grad = SumLike(call, out);
    for (const Array* wanted : sum_grads) sum_grad.data = wanted ? wanted->data : sum_grad.data;
    if (needs_sum_grad && !sum_grad.data) sum_grad = Scratch(out.dtype, sum_grad.shape);

    LinearGradient(dense, epilogue_.For(call), out, out_grads, epilogue_.BiasGradient(call),
                   needs_sum_grad ? &sum_grad : nullptr);
    if (sum_grads[0] && sum_grads[1]) Copy(sum_grad, *sum_grads[0]);
    for (int i = 0; i < count_; ++i) {
      if (call.IsCsr(2 * i) && products[i].weight_grad)
        SparseProductGradient(call.Graph(2 * i), products[i], sum_grad);
    }
  }

 private:
  // The type and shape of all results side by side.
  Array SumLike(const Call& call, const Array& out) const {
    return {"the sum", nullptr, out.dtype, {out.rows(), call.Dense(1).shape[!is_transposed_]}};
  }

  EpilogueOption epilogue_;
  std::vector<int64_t> splits_;  // The widths of several results.
  int proxy_ = 0;
};

class LinearProxyOp final : public ProductsOp {
 public:
  explicit LinearProxyOp(Attributes& attributes) : ProductsOp(attributes) {
    outputs = {Output::TypedLike(Output::kDense, 0)};
  }

  std::vector<Shape> InferShapes(const std::vector<Shape>& shapes) const override {
    return {ShapeOfSum(shapes)};
  }

  void Forward(const Call&) const override {}

  void Backward(const Call& call) const override {
    const Array gradient = AsMatrix(call.OutputGradient(0));
    std::vector<Product> products = GradientsOf(call, gradient.rows());
    for (Product& product : products) {
      if (product.weight_grad) Clear(*std::exchange(product.weight_grad, nullptr));
    }
    LinearGradient(products, {}, gradient, {gradient}, nullptr, nullptr);
  }
};

const Register<LinearOp> kLinear("linear", "_contrib_linear");
const Register<LinearProxyOp> kLinearProxy("linear", "_contrib_mxdgl_linear_proxy");

}  // namespace
}  // namespace mxdgl
