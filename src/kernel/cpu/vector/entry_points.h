// One instruction set's implementations of VectorKernels. The build defines MXDGL_ISA.
#pragma once

#include "kernel/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {

void ReduceGroups(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);
void SumScalars(const EdgeBatch& batch, void* out);  // A case of ReduceGroups.
void DotRuns(const EdgeBatch& batch, void* out);
void SoftmaxStatistics(const ScoreBatch& scores, int num_groups, const uint32_t* offsets,
                       void* statistics, void* weights);
void SoftmaxWeights(const ScoreBatch& scores, int num_edges, const uint32_t* groups,
                    const void* statistics, void* weights);
void AttentionGradients(const ScoreBatch& scores, const AttentionBatch& batch);
void Activate(const Elements& elements);
void ActivationGradient(const Elements& elements);
void Multiply(const MatrixProduct& product);
bool NarrowIds(const int64_t* ids, int64_t count, int64_t limit, uint32_t* out);
bool CountsFrom(const int64_t* ids, int64_t count, int64_t first);
void MeasurePairs(const Pairs& pairs, void* out);
void DifferentiatePairs(const Pairs& pairs, const PairGradients& gradients);
double RankRow(const Loss& loss, const RankedRow& row);

constexpr int kPanelVectors = 2;

extern const VectorKernels kKernels;

}  // namespace mxdgl::cpu::MXDGL_ISA
