// One instruction set's implementations of VectorKernels. The build defines MXDGL_ISA.
#pragma once

#include "kernel/cpu/vector/kernels.h"

namespace mxdgl::cpu::MXDGL_ISA {

void ReduceGroups(const EdgeBatch& batch, Reducer reducer, void* out, uint32_t* winners);
void DotRuns(const EdgeBatch& batch, void* out);

extern const VectorKernels kKernels;

}  // namespace mxdgl::cpu::MXDGL_ISA
