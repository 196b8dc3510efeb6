// Broadcasts and reductions.
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "kernels.h"

namespace mock {
namespace {

using Shape = std::vector<int>;

Shape ShapeAt(const int& first, int axes) { return {&first, &first + axes}; }

int SizeOf(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1, std::multiplies());
}

// An axis of length 1 gets the stride 0, so that it broadcasts.
Shape StridesOf(Shape shape) {
  int stride = 1;
  for (auto length = shape.rbegin(); length != shape.rend(); ++length)
    stride *= std::exchange(*length, *length == 1 ? 0 : stride);
  return shape;
}

// Where an array with `strides` holds element `index` of `shape`.
int Place(int index, const Shape& shape, const Shape& strides) {
  int place = 0;
  for (int axis = shape.size() - 1; axis >= 0; index /= shape[axis--])
    place += index % shape[axis] * strides[axis];
  return place;
}

Launch BroadcastTo(const std::smatch&) {
  struct Layout {
    int in_strides[5], out_strides[5], in_shape[5], out_shape[5];
  };
  return [](Arguments arguments) {
    const Layout& layout = arguments.Get<Layout>(3);
    const int axes = arguments.Get<int>(5);
    const Shape shape = ShapeAt(*layout.out_shape, axes);
    const Shape strides = StridesOf(ShapeAt(*layout.in_shape, axes));
    for (int i = 0; i < arguments.Get<int>(0); ++i) {
      Assign(arguments.Get<float*>(2)[i], arguments.Get<int>(4),
             arguments.Get<float*>(1)[Place(i, shape, strides)]);
    }
  };
}

Launch BroadcastPair(const std::smatch& name) {
  const Function function = FindFunction(name[2]);
  if (!function) return nullptr;
  return [=, axes = std::stoi(name[1])](Arguments arguments) {
    const auto shape = [&](int k) { return ShapeAt(arguments.Get<int>(k), axes); };
    const Shape lhs_strides = shape(2), rhs_strides = shape(3), whole = shape(4);
    for (int i = 0; i < arguments.Get<int>(0); ++i) {
      Assign(arguments.Get<float*>(7)[i], arguments.Get<int>(1),
             function(arguments.Get<float*>(5)[Place(i, whole, lhs_strides)],
                      arguments.Get<float*>(6)[Place(i, whole, rhs_strides)]));
    }
  };
}

// Reduces `big`, or `big * factor(lhs, rhs)`. After one or two counts, the arguments are whether to
// add to the output, the inputs, the output, and the shapes of all those arrays.
template <class T>
Launch Reduction(const std::smatch& name) {
  const bool is_sum = name[2] == "sum", has_factor = name[4].matched;
  const Function factor = has_factor ? FindFunction(name[4]) : nullptr;
  if (has_factor && !factor) return nullptr;
  const int axes = std::stoi(name[3]), first = name[1].matched ? 2 : 3, inputs = has_factor ? 3 : 1;
  return [=](Arguments arguments) {
    const auto shape = [&](int k) {
      return ShapeAt(arguments.Get<int>(first + inputs + 1 + k), axes);
    };
    const Shape whole = shape(0);
    std::vector<Shape> strides;
    for (int k = 0; k <= inputs; ++k) strides.push_back(StridesOf(shape(k)));
    std::vector<double> totals(arguments.Get<int>(0), is_sum ? 0 : -INFINITY);
    for (int i = 0; i < SizeOf(whole); ++i) {
      const auto input = [&](int k) {
        return arguments.Get<T*>(first + k)[Place(i, whole, strides[k])];
      };
      const double value = input(0) * (factor ? factor(input(1), input(2)) : 1);
      double& total = totals[Place(i, whole, strides[inputs])];
      total = is_sum ? total + value : std::max(total, value);
    }
    const int request = arguments.Get<bool>(first - 1) ? kAddTo : kWriteTo;
    for (size_t i = 0; i < totals.size(); ++i)
      Assign(arguments.Get<T*>(first + inputs)[i], request, totals[i]);
  };
}

// MXNet takes a long reduction in parts, and then merges those. Here the first part is the whole.
template <class T>
Launch MergeParts(const std::smatch&) {
  return [](Arguments arguments) {
    const int request = arguments.Get<bool>(2) ? kAddTo : kWriteTo;
    for (int i = 0; i < arguments.Get<int>(0); ++i)
      Assign(arguments.Get<T*>(5)[i], request, arguments.Get<T*>(4)[i]);
  };
}

const Kernels kBroadcasts(R"(generic_kernel<broadcast_kernel_gpu<identity>, float\*, float\*.*)",
                          BroadcastTo);
const Kernels kPairs(R"(generic_kernel_ex<binary_broadcast_kernel<(\d), (\w+)>.*(, float\*){3}>)",
                     BroadcastPair);
const Kernels kReductions(
    R"(reduce_kernel(_M1)?<(sum|maximum), (\d), (?:(?:float, ){3}identity|float, mul, (\w+))(, \d)?>)",
    Reduction<float>);
const Kernels kCounts(R"(reduce_kernel(_M1)?<(sum), (\d), long, long, long, identity(?:, \d)?>)",
                      Reduction<int64_t>);
const Kernels kMerges(R"(reduce_lines_kernel<(sum|maximum), float>)", MergeParts<float>);
const Kernels kCountMerges(R"(reduce_lines_kernel<sum, long>)", MergeParts<int64_t>);

}  // namespace
}  // namespace mock
