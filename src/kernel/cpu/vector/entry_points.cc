#include "kernel/cpu/vector/entry_points.h"

#include "kernel/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {
namespace {

void NarrowToHalf(const float* values, int64_t count, Half* out) {
  constexpr int kLanes = kNativeLanes<float>;
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) Store(Load<kLanes>(values + i), out + i);
  for (; i < count; ++i) Store(values[i], out + i);
}

}  // namespace

const VectorKernels kKernels = {ReduceGroups, DotRuns, NarrowToHalf};

}  // namespace mxdgl::cpu::MXDGL_ISA
