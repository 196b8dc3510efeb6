#pragma once

#include <cfloat>

#include "kernel/core/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {

template <class V>
inline V SquareRoot(V x) {
#ifdef __SSE2__
  if constexpr (std::is_same_v<V, Vector<float, 4>>) return _mm_sqrt_ps(x);
#endif
#ifdef __AVX__
  if constexpr (std::is_same_v<V, Vector<float, 8>>) return _mm256_sqrt_ps(x);
#endif
#ifdef __AVX512F__
  if constexpr (std::is_same_v<V, Vector<float, 16>>) return _mm512_maskz_sqrt_ps(0xffff, x);
#endif
  Unrolled<sizeof(V) / sizeof(x[0])>([&](int i) { x[i] = __builtin_sqrt(x[i]); });
  return x;
}

// 1 / sqrt(x), and 0 where x is 0 or too small to tell from it.
template <class V>
inline V RsqrtOrZero(V x) {
#ifdef __AVX__
  // The estimate and one Newton-Raphson step are good to 22 bits, in a third of the time.
  if constexpr (std::is_same_v<V, Vector<float, 8>>) {
    const V root = _mm256_rsqrt_ps(x);
    return x < FLT_MIN ? V{} : root * (1.5f - 0.5f * x * root * root);
  }
#endif
  return x == 0 ? V{} : 1 / SquareRoot(x);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
