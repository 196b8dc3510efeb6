// Shapes, and NumPy's broadcasting over the axes after the first.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mxdgl {

using Shape = std::vector<int64_t>;

// The most rows, columns or stored entries that one array may have. MXNet counts them in an int.
constexpr int64_t kMaxLength = (int64_t{1} << 31) - 2;

std::string ToString(const Shape& shape);

// The number of elements in one row.
int64_t RowWidth(const Shape& shape);

// `rows` rows shaped like the rows of `a` and `b` broadcast together, if they can be.
std::optional<Shape> BroadcastRows(int64_t rows, const Shape& a, const Shape& b);

}  // namespace mxdgl
