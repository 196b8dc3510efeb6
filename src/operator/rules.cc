#include "operator/rules.h"

namespace mxdgl {

void CheckRows(const Input& input, const Shape& shape, int64_t count, const char* of_what) {
  if (shape[0] != count) {
    Fail(input.name, " must have one row for each of the graph's ", count, " ", of_what,
         ", got shape ", ToString(shape));
  }
}

void CheckShape(const Input& input, const Shape& shape, const Shape& expected) {
  if (shape != expected)
    Fail(input.name, " must have shape ", ToString(expected), ", got ", ToString(shape));
}

void CheckRank(const Input& input, const Shape& shape, size_t rank, const char* form) {
  if (shape.size() != rank) Fail(input.name, " must have shape ", form, ", got ", ToString(shape));
}

Shape BroadcastOperands(const Operator& op, const std::vector<Shape>& shapes, size_t lhs,
                        size_t rhs, int64_t rows) {
  const std::optional<Shape> shape = BroadcastRows(rows, shapes[lhs], shapes[rhs]);
  if (!shape) {
    Fail(op.inputs[lhs].name, " and ", op.inputs[rhs].name,
         " must broadcast after their first axis, got shapes ", ToString(shapes[lhs]), " and ",
         ToString(shapes[rhs]));
  }
  return *shape;
}

Array FeaturesOrIds(const Call& call, int input, const Array& like) {
  const Array array = call.Dense(input);
  if (array.shape.size() > 1 && array.dtype != like.dtype) {
    Fail(array.name, " must be ids with one axis, or have the type of ", like.name, ", ",
         NameOf(like.dtype), ", got ", NameOf(array.dtype), " of shape ", ToString(array.shape));
  }
  return array;
}

ReshapedGradient::ReshapedGradient(const Array* gradient, const Shape& shape) {
  if (!gradient) return;
  array_ = gradient->Reshaped(shape);
  if (array_->size() < gradient->size()) ClearAfter(*gradient, shape[0]);
}

Reduction ReadReduction(Attributes& attributes, const char* name) {
  return attributes.Choice<Reduction>(name, {{"sum", {Reducer::kSum, false}},
                                             {"mean", {Reducer::kSum, true}},
                                             {"max", {Reducer::kMax, false}},
                                             {"min", {Reducer::kMin, false}}});
}

uint64_t ReadKey(const Array& key) {
  if (key.dtype != DType::kInt64 || key.size() != 1) Fail(key.name, " must be one int64");
  return Fetch(key.As<uint64_t>());
}

int ReadNumRequests(Attributes& attributes, int num_fixed) {
  const int64_t num_args = attributes.Int("num_args", num_fixed + 1, kMaxInputs, num_fixed + 1);
  return static_cast<int>(num_args) - num_fixed;
}

}  // namespace mxdgl
