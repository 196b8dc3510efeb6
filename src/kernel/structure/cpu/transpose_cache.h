// Transposes, kept between calls because training asks for the same one at every step.
//
// Graphs are recognised by a keyed hash of their structure. Address and version would be unsound:
// freed memory comes back with the same version. A transpose is kept only once its graph has been
// seen twice, so a stream of mini-batches keeps nothing.
#pragma once

#include <memory>

#include "kernel/core/array.h"
#include "kernel/structure/cpu/edge_groups.h"

namespace mxdgl::cpu {

// `graph` must have passed CheckIndptr. MXDGL_TRANSPOSE_CACHE_MB bounds what is kept.
std::shared_ptr<const EdgeGroups> Transpose(const Csr& graph);

}  // namespace mxdgl::cpu
