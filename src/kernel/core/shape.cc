#include "kernel/core/shape.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace mxdgl {

std::string ToString(const Shape& shape) {
  std::string text = "(";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    text += (axis == 0 ? "" : ", ") + std::to_string(shape[axis]);
  }
  return text + (shape.size() == 1 ? ",)" : ")");
}

int64_t RowWidth(const Shape& shape) {
  return std::accumulate(shape.begin() + 1, shape.end(), int64_t{1}, std::multiplies<>());
}

std::optional<Shape> BroadcastRows(int64_t rows, const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape result = a.size() < b.size() ? b : a;
  result[0] = rows;
  for (size_t back = 1; back < shorter.size(); ++back) {
    int64_t& size = result[result.size() - back];
    const int64_t other = shorter[shorter.size() - back];
    if (size != other && size != 1 && other != 1) return std::nullopt;
    if (size == 1) size = other;
  }
  return result;
}

}  // namespace mxdgl
