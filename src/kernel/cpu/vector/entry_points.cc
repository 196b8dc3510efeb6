#include "kernel/cpu/vector/entry_points.h"

#include "kernel/cpu/vector/lanes.h"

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

const VectorKernels kKernels = {ReduceGroups,
                                DotRuns,
                                SoftmaxStatistics,
                                SoftmaxWeights,
                                AttentionGradients,
                                Activate,
                                ActivationGradient,
                                Multiply,
                                kPanelVectors * MXDGL_VECTOR_BYTES,
                                ConvertAll<float, Half>,
                                ConvertAll<Half, float>,
                                NarrowIds,
                                CountsFrom,
                                MeasurePairs,
                                DifferentiatePairs,
                                RankRow,
                                MXDGL_VECTOR_BYTES};

}  // namespace mxdgl::cpu::MXDGL_ISA
