// The compiler's vector types, as wide as the instruction set being compiled. A vector of one lane
// is the scalar itself, so the same code serves the narrowest rows.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#ifdef __SSE2__
#include <immintrin.h>
#endif

#include "kernel/core/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {

template <class T>
constexpr int kNativeLanes = MXDGL_VECTOR_BYTES / sizeof(T);

template <class T>
constexpr int kMinLanes = 16 / sizeof(T);

// Attention heads are often this narrow, so wider instruction sets also compile for it.
constexpr int kNarrowHead = 8;

// The next vector width to try when a row is too short for kLanes.
template <class T, int kLanes>
constexpr int kNarrowerLanes = kLanes > kMinLanes<T> ? kLanes / 2 : 1;

template <class T, int kLanes>
struct VectorOf {
  typedef T Type __attribute__((vector_size(kLanes * sizeof(T))));
};

template <class T>
struct VectorOf<T, 1> {
  using Type = T;
};

template <class T, int kLanes>
using Vector = typename VectorOf<T, kLanes>::Type;

template <int kLanes, class T>
inline Vector<T, kLanes> Splat(T value) {
  return value - Vector<T, kLanes>{};
}

template <class To, int kLanes, class From>
inline Vector<To, kLanes> Convert(From vector) {
  if constexpr (kLanes == 1) {
    return static_cast<To>(vector);
  } else {
    return __builtin_convertvector(vector, Vector<To, kLanes>);
  }
}

template <int kLanes, class T>
inline Vector<T, kLanes> Load(const T* from) {
  Vector<T, kLanes> vector;
  __builtin_memcpy(&vector, from, sizeof(vector));
  return vector;
}

template <int kLanes>
inline Vector<float, kLanes> Load(const Half* from) {
#ifdef __F16C__
  if constexpr (kLanes == 1) return _cvtsh_ss(static_cast<uint16_t>(*from));
  if constexpr (kLanes == 4) return _mm_cvtph_ps(_mm_loadu_si64(from));
  if constexpr (kLanes == 8) return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)from));
#endif
#ifdef __AVX512F__
  if constexpr (kLanes == 16) {
    return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256((const __m256i*)from));
  }
#endif
  float values[kLanes];
  for (int i = 0; i < kLanes; ++i) values[i] = ToFloat(from[i]);
  return Load<kLanes>(values);
}

template <class V, class T>
inline void Store(V vector, T* to) {
  __builtin_memcpy(to, &vector, sizeof(vector));
}

template <class V>
inline void Store(V vector, Half* to) {
  constexpr int kLanes = sizeof(V) / sizeof(float);
#ifdef __F16C__
  if constexpr (kLanes == 8) return Store(_mm256_cvtps_ph(vector, 0), (uint16_t*)to);
#endif
#ifdef __AVX512F__
  if constexpr (kLanes == 16) return Store(_mm512_maskz_cvtps_ph(0xffff, vector, 0), (uint16_t*)to);
#endif
  float values[kLanes];
  Store(vector, values);
  for (int i = 0; i < kLanes; ++i) to[i] = ToHalf(values[i]);
}

// A non-temporal store, if the instruction set has one. `to` must be aligned like the vector, and
// FinishStreaming must follow before another thread reads it.
template <class V, class T>
inline void Stream(V vector, T* to) {
#ifdef __SSE2__
  if constexpr (sizeof(V) == 16) return _mm_stream_ps((float*)to, (__m128)vector);
#endif
#ifdef __AVX__
  if constexpr (sizeof(V) == 32) return _mm256_stream_ps((float*)to, (__m256)vector);
#endif
#ifdef __AVX512F__
  if constexpr (sizeof(V) == 64) return _mm512_stream_ps((float*)to, (__m512)vector);
#endif
  Store(vector, to);
}

inline void FinishStreaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

// Picks lanes from those of a followed by those of b.
template <int... kSources, class V>
inline V Shuffle(V a, V b) {
#ifdef __clang__
  return __builtin_shufflevector(a, b, kSources...);
#else
  return __builtin_shuffle(a, b, decltype(a < b){kSources...});
#endif
}

// The larger or the smaller of each pair of lanes, and NaN if either is.
template <bool kLarger, class V>
inline V MaxOrMin(V x, V best) {
  // Given a NaN, x86's instructions return their second operand. A lane of ones is also a NaN.
  [[maybe_unused]] const auto keep_nan = [&](auto v) {
    return (V)((decltype(v != v))v | (x != x));
  };
#ifdef __SSE2__
  if constexpr (std::is_same_v<V, Vector<float, 4>>) {
    return keep_nan(kLarger ? _mm_max_ps(x, best) : _mm_min_ps(x, best));
  }
#endif
#ifdef __AVX__
  if constexpr (std::is_same_v<V, Vector<float, 8>>) {
    return keep_nan(kLarger ? _mm256_max_ps(x, best) : _mm256_min_ps(x, best));
  }
#endif
  return (kLarger ? x > best : x < best) | (x != x) ? x : best;
}

// Calls body(0) ... body(kCount - 1) inline, so that arrays indexed by it live in registers.
template <int kCount, class Body>
[[gnu::always_inline]] inline void Unrolled(Body&& body) {
#pragma GCC unroll 32
  for (int i = 0; i < kCount; ++i) body(i);
}

// Calls body(std::integral_constant<int, count>), for a count from 1 to kMax.
template <int kMax, class Body>
inline void WithConstant(int count, Body&& body) {
  if constexpr (kMax > 1) {
    if (count < kMax) return WithConstant<kMax - 1>(count, body);
  }
  body(std::integral_constant<int, kMax>{});
}

// Prefetches [from, from + bytes), which need not start on a cache line.
[[gnu::always_inline]] inline void Prefetch(const void* from, int64_t bytes) {
  const char* first = static_cast<const char*>(from);
#pragma GCC unroll 16
  for (int64_t offset = 0; offset < bytes; offset += kCacheLine) __builtin_prefetch(first + offset);
  __builtin_prefetch(first + bytes - 1);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
