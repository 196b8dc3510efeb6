#pragma once

#include <cstdint>

#include "kernel/core/cuda/checked_csr.h"

namespace mxdgl::cuda {

// The number of edges in each column. Unless the graph is kept, the result is scratch memory.
const uint32_t* OutDegrees(const CheckedCsr& graph);

}  // namespace mxdgl::cuda
