#pragma once

#include "kernel/core/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {

// e^x for x <= 0 or NaN. Results below the smallest normal number are 0.
template <class Acc, int kLanes>
inline Vector<Acc, kLanes> ExpOfNonPositive(Vector<Acc, kLanes> x) {
  if constexpr (sizeof(Acc) == 8) {
    double values[kLanes];
    Store(x, values);
    for (double& value : values) value = __builtin_exp(value);
    return Load<kLanes>(values);
  } else {
    using V = Vector<float, kLanes>;
    // x = n ln 2 + r. Adding 1.5 * 2^23 rounds n to an integer and leaves it in the low bits.
    const V shifted = x * 1.44269504f + 0x1.8p23f;
    const V n = shifted - 0x1.8p23f;
    const V r = x - n * 0.693359375f + n * 2.12194440e-4f;  // ln 2 in two parts, the first exact.
    V series = Splat<kLanes>(1.0f / 5040);
    constexpr float kTaylor[] = {1.0f / 720, 1.0f / 120, 1.0f / 24, 1.0f / 6, 0.5f, 1, 1};
    Unrolled<7>([&](int i) { series = series * r + kTaylor[i]; });
    const V power = BitCast<V>((BitCast<Vector<uint32_t, kLanes>>(shifted) + 127) << 23);
    return x < -87.0f ? V{} : series * power;
  }
}

}  // namespace mxdgl::cpu::MXDGL_ISA
