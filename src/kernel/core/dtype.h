// Element types, and dispatch from a run-time type to a template argument.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernel/core/half.h"

namespace mxdgl {

// Numbered as in MXNet.
enum class DType { kFloat32, kFloat64, kFloat16, kUint8, kInt32, kInt8, kInt64 };

// The type in which features of type T are computed.
template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T>
constexpr DType kFloatType = std::is_same_v<T, double>  ? DType::kFloat64
                             : std::is_same_v<T, float> ? DType::kFloat32
                                                        : DType::kFloat16;

static inline DType AccumulatorOf(DType dtype) {
  return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
}

// `value` as a type that has arithmetic: Half becomes float, and the others stay.
template <class T>
MXDGL_HOST_DEVICE static inline auto Widen(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return ToFloat(value);
  } else {
    return value;
  }
}

template <class T, class From>
MXDGL_HOST_DEVICE static inline T Narrow(From value) {
  if constexpr (std::is_same_v<T, Half>) {
    return ToHalf(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

static inline bool IsFloat(DType dtype) { return dtype <= DType::kFloat16; }

// Each Dispatch calls `body` with a value of the C++ type that `dtype` stands for.
template <class Body>
static inline auto DispatchFloat(DType dtype, Body&& body) {
  if (dtype == DType::kFloat32) return body(float{});
  if (dtype == DType::kFloat64) return body(double{});
  return body(Half{});
}

template <class Body>
static inline auto DispatchInteger(DType dtype, Body&& body) {
  if (dtype == DType::kInt64) return body(int64_t{});
  if (dtype == DType::kInt32) return body(int32_t{});
  if (dtype == DType::kInt8) return body(int8_t{});
  return body(uint8_t{});
}

template <class Body>
static inline auto Dispatch(DType dtype, Body&& body) {
  return IsFloat(dtype) ? DispatchFloat(dtype, body) : DispatchInteger(dtype, body);
}

static inline int64_t SizeOf(DType dtype) {
  return Dispatch(dtype, [](auto value) { return static_cast<int64_t>(sizeof(value)); });
}

static inline const char* NameOf(DType dtype) {
  constexpr const char* kNames[] = {"float32", "float64", "float16", "uint8",
                                    "int32",   "int8",    "int64"};
  return kNames[static_cast<int>(dtype)];
}

}  // namespace mxdgl
