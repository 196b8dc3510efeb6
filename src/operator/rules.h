// Shape rules and attributes that several operators have in common.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/message/message.h"
#include "operator/operator.h"

namespace mxdgl {

// Fails unless `shape` has `count` rows. `of_what` names them in the error, such as "sources".
void CheckRows(const Input& input, const Shape& shape, int64_t count, const char* of_what);

void CheckShape(const Input& input, const Shape& shape, const Shape& expected);

// Fails unless `shape` has `rank` axes, which `form` describes.
void CheckRank(const Input& input, const Shape& shape, size_t rank, const char* form);

// `rows` rows shaped like those of inputs `lhs` and `rhs` broadcast together.
Shape BroadcastOperands(const Operator& op, const std::vector<Shape>& shapes, size_t lhs,
                        size_t rhs, int64_t rows);

// The values of an input that `may_be_ids`. Fails if they are features of another type than `like`.
Array FeaturesOrIds(const Call& call, int input, const Array& like);

// An input's gradient in the shape that a kernel expects, or null if nobody wants it. With fewer
// elements, that is its first rows, and the others are cleared.
class ReshapedGradient {
 public:
  ReshapedGradient(const Array* gradient, const Shape& shape);

  operator const Array*() const { return array_ ? &*array_ : nullptr; }

 private:
  std::optional<Array> array_;
};

// "sum", which is the default, "mean", "max" or "min".
Reduction ReadReduction(Attributes& attributes, const char* name);

// A key of 63 bits, so that it is not negative as an int64.
inline uint64_t DrawSamplerKey(const Call& call) { return call.DrawKey() >> 1; }

// The value of an input that holds one int64, as draw_key gives it.
uint64_t ReadKey(const Array& key);

// How many seed or vertex arrays a call has: the attribute num_args, less `num_fixed` other inputs.
int ReadNumRequests(Attributes& attributes, int num_fixed);

}  // namespace mxdgl
