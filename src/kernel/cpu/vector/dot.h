#pragma once

#include "kernel/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {

// Whole vectors first, on four accumulators to hide the latency of the addition, and then what is
// left over with ever narrower ones.
template <class A, class B, int kLanes = kNativeLanes<Accumulator<A>>>
[[gnu::always_inline]] inline Accumulator<A> Dot(const A* a, const B* b, int64_t length) {
  using Acc = Accumulator<A>;
  const auto product = [&](int64_t at) { return Load<kLanes>(a + at) * Load<kLanes>(b + at); };
  Vector<Acc, kLanes> total = {};
  int64_t i = 0;
  if (kLanes == kNativeLanes<Acc> && length >= 4 * kLanes) {
    Vector<Acc, kLanes> parts[4] = {};
    for (; i + 4 * kLanes <= length; i += 4 * kLanes) {
      Unrolled<4>([&](int part) { parts[part] += product(i + part * kLanes); });
    }
    total = (parts[0] + parts[1]) + (parts[2] + parts[3]);
  }
  for (; i + kLanes <= length; i += kLanes) total += product(i);
  const Acc sum = SumLanes<Acc, kLanes>(total);
  if constexpr (kLanes > 1) {
    if (i < length) return sum + Dot<A, B, kNarrowerLanes<Acc, kLanes>>(a + i, b + i, length - i);
  }
  return sum;
}

}  // namespace mxdgl::cpu::MXDGL_ISA
