#pragma once

namespace mxdgl {

// What an array has one row for.
enum class Target { kSource, kEdge, kDestination };

}  // namespace mxdgl
