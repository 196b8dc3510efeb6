// IEEE binary16 as a storage type. Arithmetic happens in float.
//
// The functions are static because the units built for each instruction set include this header:
// the linker must not hand their AVX copy to anyone else.
#pragma once

#include <cstdint>
#include <cstring>

#include "kernel/core/portable.h"

namespace mxdgl {

enum class Half : uint16_t {};

template <class To, class From>
MXDGL_HOST_DEVICE static inline To BitCast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

MXDGL_HOST_DEVICE static inline float ToFloat(Half value) {
#ifdef __CUDA_ARCH__
  float result;
  asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(static_cast<uint16_t>(value)));
  return result;
#else
  const auto bits = static_cast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fff;
  const uint32_t normal = (magnitude << 13) + ((127 - 15) << 23);
  const uint32_t subnormal = BitCast<uint32_t>(static_cast<int32_t>(magnitude) * 0x1p-24f);
  const uint32_t finite = magnitude < 0x0400 ? subnormal : normal;
  const uint32_t result = magnitude < 0x7c00 ? finite : normal | 0x7f800000;
  return BitCast<float>(result | (bits & 0x8000) << 16);
#endif
}

// Rounds to nearest, ties to even.
MXDGL_HOST_DEVICE static inline Half ToHalf(float value) {
#ifdef __CUDA_ARCH__
  uint16_t result;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(value));
  return static_cast<Half>(result);
#else
  const uint32_t bits = BitCast<uint32_t>(value);
  const uint32_t magnitude = bits & 0x7fffffff;
  uint32_t result;
  if (magnitude >= BitCast<uint32_t>(0x1p16f)) {
    result = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  } else if (magnitude < BitCast<uint32_t>(0x1p-14f)) {
    // Floats next to 0.5 are spaced like subnormal halves, so the addition does the rounding.
    result = BitCast<uint32_t>(BitCast<float>(magnitude) + 0.5f) - BitCast<uint32_t>(0.5f);
  } else {
    const uint32_t odd = (magnitude >> 13) & 1;
    result = (magnitude - ((127 - 15) << 23) + 0xfff + odd) >> 13;
  }
  return static_cast<Half>(result | ((bits >> 16) & 0x8000));
#endif
}

}  // namespace mxdgl
