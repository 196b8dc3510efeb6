#pragma once

namespace mxdgl {

// What an array has one row for.
enum class Target { kSource, kEdge, kDestination };

constexpr Target OtherEnd(Target end) {
  return end == Target::kSource ? Target::kDestination : Target::kSource;
}

}  // namespace mxdgl
