#include "kernel/core/cpu/vector/kernels.h"
#include "kernel/core/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

template <class From, class To>
void ConvertAll(const From* values, int64_t count, To* out) {
  constexpr int kLanes = kNativeLanes<float>;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) Store(Load<kLanes>(values + i), out + i);
  for (; i < count; ++i) Store(Load<1>(values + i), out + i);
}

}  // namespace

void FloatsToHalves(const float* values, int64_t count, Half* out) {
  ConvertAll(values, count, out);
}
void HalvesToFloats(const Half* values, int64_t count, float* out) {
  ConvertAll(values, count, out);
}

}  // namespace mxdgl::cpu::MXDGL_ISA
