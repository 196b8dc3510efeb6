#include "kernel/core/cpu/vector/exp.h"
#include "kernel/dense/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// e^x - 1 for x <= 0. Near 0, where the subtraction would cancel, it is a series.
template <class Acc, int kLanes>
Vector<Acc, kLanes> ExpMinusOne(Vector<Acc, kLanes> x) {
  constexpr Acc kNear = sizeof(Acc) == 8 ? -1e-3 : -0.1;
  auto series = Splat<kLanes>(Acc{1});
  Unrolled<4>([&](int i) { series = 1 + series * x * (Acc{1} / (5 - i)); });
  return x > kNear ? x * series : ExpOfNonPositive<Acc, kLanes>(x) - 1;
}

// out[i] = function(lanes, a[i], b[i])
template <class Function>
[[gnu::flatten]] void Map(const Elements elements, Function function) {
  DispatchFloat(elements.dtype, [&](auto type) {
    using T = decltype(type);
    int64_t i = 0;
    const auto run = [&](auto lanes) {
      for (; i + lanes <= elements.count; i += lanes) {
        Store(function(Accumulator<T>{}, lanes, Load<lanes>(static_cast<const T*>(elements.a) + i),
                       Load<lanes>(static_cast<const T*>(elements.b) + i)),
              static_cast<T*>(elements.out) + i);
      }
    };
    run(std::integral_constant<int, kNativeLanes<Accumulator<T>>>{});
    run(std::integral_constant<int, 1>{});
  });
}

}  // namespace

void Activate(const Elements& elements) {
  Map(elements, [activation = elements.activation](auto zero, auto lanes, auto data, auto bias) {
    const auto x = data + bias;
    if (activation == Activation::kNone) return x;
    if (activation == Activation::kRelu) return x < zero ? decltype(x){} : x;
    return x < zero ? ExpMinusOne<decltype(zero), lanes>(x) : x;
  });
}

void ActivationGradient(const Elements& elements) {
  Map(elements, [activation = elements.activation](auto zero, auto, auto out, auto gradient) {
    if (activation == Activation::kNone) return gradient;
    if (activation == Activation::kRelu) return out <= zero ? decltype(out){} : gradient;
    return out < zero ? gradient * (out + 1) : gradient;
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
