#include "kernel/core/cpu/vector/lanes.h"
#include "kernel/dense/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// Swaps bit kBit of the row's index with that of the lane's, and then all lower bits.
template <int kBit, class V, int... kLane>
void SwapBits(V* rows, std::integer_sequence<int, kLane...> lanes) {
  if constexpr (kBit > 0) {
    constexpr int kLanes = sizeof...(kLane);
    Unrolled<kLanes>([&](int i) {
      if (i & kBit) return;
      const V a = rows[i], b = rows[i | kBit];
      rows[i] = Shuffle<(kLane & kBit ? kLanes + kLane - kBit : kLane)...>(a, b);
      rows[i | kBit] = Shuffle<(kLane & kBit ? kLanes + kLane : kLane + kBit)...>(a, b);
    });
    SwapBits<kBit / 2>(rows, lanes);
  }
}

// Works in squares of kLanes. The last of each direction is moved back to end with the matrix.
template <int kLanes, class T, class Acc>
[[gnu::flatten]] void TransposeSquares(const T* from, int64_t from_stride, int64_t rows,
                                       int64_t columns, Acc* to, int64_t to_stride) {
  for (int64_t left = 0; left < columns; left += kLanes) {
    for (int64_t top = 0; top < rows; top += kLanes) {
      const int64_t i = top + kLanes <= rows ? top : rows - kLanes;
      const int64_t j = left + kLanes <= columns ? left : columns - kLanes;
      Vector<Acc, kLanes> square[kLanes];
      Unrolled<kLanes>([&](int k) { square[k] = Load<kLanes>(from + (j + k) * from_stride + i); });
      SwapBits<kLanes / 2>(square, std::make_integer_sequence<int, kLanes>());
      Unrolled<kLanes>([&](int k) { Store(square[k], to + (i + k) * to_stride + j); });
    }
  }
}

}  // namespace

void Transpose(DType dtype, const void* from, int64_t from_stride, int64_t rows, int64_t columns,
               void* to, int64_t to_stride) {
  DispatchFloat(dtype, [&](auto type) {
    using T = decltype(type);
    using Acc = Accumulator<T>;
    constexpr int kLanes = kNativeLanes<Acc>;
    const auto run = rows >= kLanes && columns >= kLanes ? TransposeSquares<kLanes, T, Acc>
                                                         : TransposeSquares<1, T, Acc>;
    run(static_cast<const T*>(from), from_stride, rows, columns, static_cast<Acc*>(to), to_stride);
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
