#include "operator/mxnet/inference.h"

#include <mxnet/lib_api.h>

#include <algorithm>
#include <climits>

namespace mxdgl {
namespace {

namespace ext = mxnet::ext;

constexpr int kUnknown = -1;

void CheckAxes(const Input& input, const Shape& shape) {
  // An unknown rank arrives as no axes, and there is no way to answer "unknown".
  if (shape.empty()) Fail(input.name, " must have a known shape with at least one axis");
  const size_t rank = input.kind == Input::kGraph ? 2 : 1;
  if (input.kind != Input::kFeatures && input.is_read && shape.size() != rank) {
    Fail(input.name, " must be ", rank, "-D, got shape ", ToString(shape));
  }
}

void CheckLengths(const std::string& name, const Shape& shape) {
  for (const int64_t length : shape) {
    if (length > kMaxLength) {
      Fail("axes of ", name, " must be at most ", kMaxLength, " long, got ", ToString(shape));
    }
  }
}

const char* StorageName(int storage) {
  return storage == ext::kCSRStorage       ? "csr"
         : storage == ext::kDefaultStorage ? "dense"
                                           : "row_sparse";
}

DType EdgeValues(const Operator& op, const std::vector<int>& inputs) {
  auto widest = static_cast<DType>(inputs[0]);
  if (!IsFloat(widest)) return DType::kInt64;
  for (size_t i = 1; i < op.inputs.size(); ++i) {
    const auto dtype = static_cast<DType>(inputs[i]);
    const bool is_weight =
        op.inputs[i].kind == Input::kGraph && inputs[i] != kUnknown && IsFloat(dtype);
    if (is_weight && SizeOf(dtype) > SizeOf(widest)) widest = dtype;
  }
  return widest;
}

}  // namespace

void InferShapes(const Operator& op, MxnetShapes& inputs, MxnetShapes& outputs) {
  std::vector<Shape> shapes;
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    Shape& shape = shapes.emplace_back();
    for (const unsigned int length : inputs[i])
      shape.push_back(length == UINT_MAX ? int64_t{kUnknown} : length);
    CheckAxes(op.inputs[i], shape);
  }
  op.CompleteShapes(shapes);
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    // Outside np_shape mode an empty axis arrives as "unknown". Answering 0 settles it as empty;
    // left alone, it would be taken for a length of 2^32 - 1.
    for (int64_t& length : shapes[i]) length = std::max<int64_t>(length, 0);
    CheckLengths(op.inputs[i].name, shapes[i]);
    inputs[i].assign(shapes[i].begin(), shapes[i].end());
  }
  shapes = op.InferShapes(shapes);
  for (size_t i = 0; i < outputs.size(); ++i) {
    CheckLengths("the result", shapes[i]);
    outputs[i].assign(shapes[i].begin(), shapes[i].end());
  }
}

// Types may be unknown, as under SymbolBlock.imports. They then pass through.
void InferTypes(const Operator& op, std::vector<int>& inputs, std::vector<int>& outputs) {
  int features = kUnknown;  // The first feature input whose type is known.
  for (int i = 0; i < static_cast<int>(op.inputs.size()); ++i) {
    if (inputs[i] == kUnknown || !op.inputs[i].is_read) continue;
    const Input& input = op.inputs[i];
    if (inputs[i] > ext::kInt64) {
      Fail(input.name, " must have an integer or float type, got bool or bfloat16");
    }
    const auto dtype = static_cast<DType>(inputs[i]);
    op.CheckType(i, dtype);
    if (input.kind != Input::kFeatures || input.may_be_ids) continue;
    if (!IsFloat(dtype)) {
      Fail(input.name, " must be float32, float64 or float16, got ", NameOf(dtype));
    }
    if (features == kUnknown) features = i;
    if (inputs[i] != inputs[features]) {
      Fail(input.name, " must have the type of ", op.inputs[features].name, ", ",
           NameOf(static_cast<DType>(inputs[features])), ", got ", NameOf(dtype));
    }
  }
  for (size_t i = 0; i < op.inputs.size() && features != kUnknown; ++i) {
    if (op.inputs[i].kind == Input::kFeatures && !op.inputs[i].may_be_ids)
      inputs[i] = inputs[features];
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Output& output = op.outputs[i];
    outputs[i] = output.dtype ? static_cast<int>(*output.dtype) : inputs[output.type_source];
    if (output.rule == Output::kSame || outputs[i] == kUnknown) continue;
    const auto dtype = static_cast<DType>(outputs[i]);
    outputs[i] = static_cast<int>(output.rule == Output::kAccumulator ? AccumulatorOf(dtype)
                                                                      : EdgeValues(op, inputs));
  }
}

void InferStorage(const Operator& op, std::vector<int>& inputs, std::vector<int>& outputs) {
  // One function serves both directions, and only the count of inputs tells them apart.
  if (inputs.size() != op.inputs.size() + op.num_guards) {
    // A graph's gradient is an empty row_sparse array. Adding two CSRs would make them dense. A
    // guarded input's is row_sparse if need be, since MXNet never sums those in place.
    std::fill(outputs.begin(), outputs.end(), ext::kDefaultStorage);
    for (size_t i = 0; i < op.inputs.size(); ++i) {
      const Input& input = op.inputs[i];
      if (input.kind == Input::kGraph || (input.has_guard && may_sum_in_place))
        outputs[i] = ext::kRowSparseStorage;
    }
    return;
  }
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    if (!op.inputs[i].is_read && inputs[i] != kUnknown) continue;
    if (op.inputs[i].may_be_csr && inputs[i] == ext::kCSRStorage) continue;
    const int wanted = op.inputs[i].kind == Input::kGraph ? ext::kCSRStorage : ext::kDefaultStorage;
    if (inputs[i] != kUnknown && inputs[i] != wanted) {
      Fail(op.inputs[i].name, " must have ", StorageName(wanted), " storage, got ",
           StorageName(inputs[i]));
    }
    inputs[i] = wanted;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = op.outputs[i].storage == Output::kCsr ? ext::kCSRStorage : ext::kDefaultStorage;
  }
}

}  // namespace mxdgl
