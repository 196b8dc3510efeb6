// The sum of rows of one element, where lanes can only span edges. Most groups are short, and are
// summed under a mask, because a loop over each would end on a mispredicted branch.
#include "kernel/core/cpu/vector/lane_sums.h"
#include "kernel/message/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

template <class T>
[[gnu::flatten]] void SumScalarsOf(const EdgeBatch batch, Accumulator<T>* out) {
  using Acc = Accumulator<T>;
  constexpr int kLanes = kNativeLanes<Acc>, kStep = 16;
  using V = Vector<Acc, kLanes>;

  Acc buffer[kBatchSize + kStep];
  Acc* terms = batch.has_singletons ? out : buffer;
  const int64_t count = batch.offsets[batch.num_groups];
  const T* data = static_cast<const T*>(batch.lhs.data);
  const auto* factors = static_cast<const Acc*>(batch.factors);
  const uint32_t* rows = batch.lhs.rows;
  int64_t edge = 0;
  for (; edge + kStep <= count; edge += kStep) {
    Unrolled<2>([&](int line) { PrefetchUpcoming(batch, edge + line * kStep / 2); });
    Acc values[kStep];
    Unrolled<kStep>([&](int i) { values[i] = Load<1>(data + rows[edge + i]); });
    Unrolled<kStep / kLanes>([&](int i) {
      const int64_t at = edge + i * kLanes;
      Store(Load<kLanes>(values + i * kLanes) * Load<kLanes>(factors + at), terms + at);
    });
  }
  for (; edge < count; ++edge) terms[edge] = factors[edge] * Load<1>(data + rows[edge]);
  if (batch.has_singletons) return;
  Unrolled<kStep / kLanes>([&](int i) { Store(V{}, terms + count + i * kLanes); });

  Acc lanes[kStep];
  Unrolled<kStep>([&](int i) { lanes[i] = i; });
  LaneSums<Acc, kLanes> sums(out);
  for (int64_t group = 0; group < batch.num_groups; ++group) {
    const Acc *from = terms + batch.offsets[group], *end = terms + batch.offsets[group + 1];
    V total = {};
    for (; end - from > kStep; from += kStep) {
      Unrolled<kStep / kLanes>([&](int i) { total += Load<kLanes>(from + i * kLanes); });
    }
    const auto left = static_cast<Acc>(end - from);
    Unrolled<kStep / kLanes>([&](int i) {
      total += Load<kLanes>(lanes + i * kLanes) < left ? Load<kLanes>(from + i * kLanes) : V{};
    });
    sums.template Add<1>(&total);
  }
  sums.Finish();
  for (int group = 0; batch.divisors && group < batch.num_groups; ++group) {
    out[group] /= static_cast<const Acc*>(batch.divisors)[group];
  }
}

}  // namespace

void SumScalars(const EdgeBatch& batch, void* out) {
  DispatchFloat(batch.dtype, [&](auto type) {
    SumScalarsOf<decltype(type)>(batch, static_cast<Accumulator<decltype(type)>*>(out));
  });
}

}  // namespace mxdgl::cpu::MXDGL_ISA
