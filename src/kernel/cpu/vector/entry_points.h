// One instruction set's implementations of VectorKernels. The build defines MXDGL_ISA.
#pragma once

#include "kernel/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {

void ReduceGroups(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);
void DotRuns(const EdgeBatch& batch, void* out);
void SoftmaxStatistics(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                       void* statistics);
void SoftmaxWeights(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                    const void* statistics, void* weights, void* slopes);
void Multiply(const MatrixProduct& product);

constexpr int kPanelVectors = 2;

extern const VectorKernels kKernels;

}  // namespace mxdgl::cpu::MXDGL_ISA
