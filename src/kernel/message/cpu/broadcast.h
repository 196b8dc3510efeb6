// Broadcasting, reduced to what vector code can use. A message row is cut into runs of equal
// length, along each of which an array has stride 1 (it `steps`) or stride 0 (it is broadcast).
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/core/shape.h"

namespace mxdgl {

struct BroadcastPlan {
  // How one array lines up with the message.
  struct Access {
    int64_t width = 0;
    bool steps = true;
    std::vector<int64_t> run_starts;
  };

  // The three shapes must broadcast together. Their first axes are ignored.
  BroadcastPlan(const Shape& lhs_shape, const Shape& rhs_shape, const Shape& out_shape);

  // Cuts the only run of a plan into `count` equal ones.
  void SplitRun(int64_t count);

  int64_t run_length = 1;
  int64_t num_runs = 1;
  Access lhs, rhs, out;
};

}  // namespace mxdgl
