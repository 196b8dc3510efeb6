#include "kernel/core/cpu/vector/exp.h"
#include "kernel/core/cpu/vector/lane_sums.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

// The largest of the lanes, in every lane.
template <int kBit, class V, int... kLane>
V Largest(V x, std::integer_sequence<int, kLane...> lanes) {
  if constexpr (kBit == 0) {
    return x;
  } else {
    const V other = Shuffle<(kLane ^ kBit)...>(x, x);
    return Largest<kBit / 2>(other > x ? other : x, lanes);
  }
}

template <class Acc>
[[gnu::flatten]] void Exponentiate(Acc* values, int64_t rows, int64_t width, Acc* maxima,
                                   Acc* sums) {
  constexpr int kLanes = kNativeLanes<Acc>;
  using V = Vector<Acc, kLanes>;
  LaneSums<Acc, kLanes> totals(sums);
  for (int64_t row = 0; row < rows; ++row, values += width) {
    V largest = Load<kLanes>(values), total = {};
    for (int64_t k = kLanes; k < width; k += kLanes) {
      const V next = Load<kLanes>(values + k);
      largest = next > largest ? next : largest;
    }
    largest = Largest<kLanes / 2>(largest, std::make_integer_sequence<int, kLanes>());
    maxima[row] = largest[0];
    for (int64_t k = 0; k < width; k += kLanes) {
      const V power = ExpOfNonPositive<Acc, kLanes>(Load<kLanes>(values + k) - largest);
      Store(power, values + k);
      total += power;
    }
    totals.template Add<1>(&total);
  }
  totals.Finish();
}

}  // namespace

void ExponentiateRows(DType dtype, void* values, int64_t rows, int64_t width, void* maxima,
                      void* sums) {
  const auto run = [&](auto* typed) {
    using Pointer = decltype(typed);
    Exponentiate(typed, rows, width, static_cast<Pointer>(maxima), static_cast<Pointer>(sums));
  };
  dtype == DType::kFloat64 ? run(static_cast<double*>(values)) : run(static_cast<float*>(values));
}

}  // namespace mxdgl::cpu::MXDGL_ISA
