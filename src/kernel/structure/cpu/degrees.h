#pragma once

#include <cstdint>

#include "kernel/core/array.h"

namespace mxdgl::cpu {

// The number of edges in each column. It lasts as long as the graph's Prepared.
const uint32_t* OutDegrees(const Csr& graph);

}  // namespace mxdgl::cpu
