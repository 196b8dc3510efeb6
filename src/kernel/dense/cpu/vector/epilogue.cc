#include "kernel/core/cpu/vector/exp.h"
#include "kernel/core/random.h"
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

template <int kLanes>
Vector<int32_t, kLanes> LoadWidened(const uint16_t* from) {
  // GCC would convert these in halves.
#ifdef __AVX512F__
  if constexpr (kLanes == 16)
    return (Vector<int32_t, 16>)_mm512_maskz_cvtepu16_epi32(0xffff, (__m256i)Load<16>(from));
#endif
#ifdef __AVX2__
  if constexpr (kLanes == 8)
    return (Vector<int32_t, 8>)_mm256_cvtepu16_epi32((__m128i)Load<8>(from));
#endif
  return Convert<int32_t, kLanes>(Load<kLanes>(from));
}

template <class Acc>
void AddRowsOf(const Acc* tile, int64_t rows, int64_t columns, int64_t stride, Acc* sum) {
  constexpr int kLanes = kNativeLanes<Acc>;
  for (int64_t column = 0; column < columns; column += kLanes) {
    Vector<Acc, kLanes> total = {};
    for (int64_t row = 0; row < rows; ++row) total += Load<kLanes>(tile + row * stride + column);
    Store(total + Load<kLanes>(sum + column), sum + column);
  }
}

// 0 for the elements from `index` on that are dropped, and the scale for the others.
template <class Acc, int kLanes>
Vector<Acc, kLanes> DropoutFactors(const EpilogueRows& rows, int64_t index) {
  const auto draws = Convert<Acc, kLanes>(LoadWidened<kLanes>(rows.draws + index));
  return draws >= static_cast<Acc>(rows.threshold) ? Splat<kLanes>(static_cast<Acc>(rows.scale))
                                                   : Vector<Acc, kLanes>{};
}

// Calls body(type, lanes, place in the tile, index in the arrays, column) for all elements.
template <class Body>
void ForEachVector(const EpilogueRows& rows, Body body) {
  DispatchFloat(rows.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    for (int64_t row = 0; row < rows.rows; ++row) {
      Acc* tile = static_cast<Acc*>(rows.tile) + row * rows.tile_stride;
      int64_t column = 0;
      const auto run = [&](auto lanes) {
        for (; column + lanes <= rows.columns; column += lanes) {
          body(type, lanes, tile + column, row * rows.columns + column, column);
        }
      };
      run(std::integral_constant<int, kNativeLanes<Acc>>{});
      run(std::integral_constant<int, kMinLanes<Acc>>{});
      run(std::integral_constant<int, 1>{});
    }
  });
}

}  // namespace

void AddRows(DType dtype, const void* tile, int64_t rows, int64_t columns, int64_t stride,
             void* sum) {
  DispatchFloat(dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    AddRowsOf(static_cast<const Acc*>(tile), rows, columns, stride, static_cast<Acc*>(sum));
  });
}

void DrawQuads(uint64_t key, int64_t first, int64_t count, uint16_t* draws) {
  // Without AVX-512, 64-bit lanes multiply no faster than scalars do.
  constexpr int kLanes = MXDGL_VECTOR_BYTES == 64 ? 8 : 1;
  uint64_t numbers[kLanes];
  Unrolled<kLanes>([&](int i) { numbers[i] = key + (first + i) * kGoldenRatio; });
  auto states = Load<kLanes>(numbers);
  for (int64_t i = 0; i < count; i += kLanes, states += kLanes * kGoldenRatio) {
    Store(SplitMix(states), draws + 4 * i);
  }
}

[[gnu::flatten]] void WriteEpilogue(const EpilogueRows& given) {
  const EpilogueRows rows = given;  // The compiler can then tell that no store changes it.
  ForEachVector(rows, [&](auto type, auto lanes, auto* tile, int64_t index, int64_t column) {
    using T = decltype(type);
    using Acc = Accumulator<T>;
    auto x = Load<lanes>(tile);
    if (rows.bias) x += Load<lanes>(static_cast<const T*>(rows.bias) + column);
    if (rows.other) x += Load<lanes>(static_cast<const T*>(rows.other) + index);
    if (rows.activation == Activation::kRelu) x = x < 0 ? decltype(x){} : x;
    if (rows.activation == Activation::kElu) x = x < 0 ? ExpMinusOne<Acc, lanes>(x) : x;
    if (rows.draws) x *= DropoutFactors<Acc, lanes>(rows, index);
    Store(x, static_cast<T*>(rows.array) + index);
  });
}

[[gnu::flatten]] void ReadEpilogueGradient(const EpilogueRows& given) {
  const EpilogueRows rows = given;
  const double unscale = 1 / rows.scale;
  ForEachVector(rows, [&](auto type, auto lanes, auto* tile, int64_t index, int64_t) {
    using T = decltype(type);
    using Acc = Accumulator<T>;
    auto x = Load<lanes>(static_cast<const T*>(rows.array) + index);
    if (rows.draws) x *= DropoutFactors<Acc, lanes>(rows, index);
    if (rows.other) {
      const auto out = Load<lanes>(static_cast<const T*>(rows.other) + index);
      if (rows.activation == Activation::kRelu) {
        x = out <= 0 ? decltype(x){} : x * static_cast<Acc>(rows.scale);
      } else {
        x = out < 0 ? x * (out * static_cast<Acc>(unscale) + 1) : x;
      }
    }
    Store(x, tile);
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
