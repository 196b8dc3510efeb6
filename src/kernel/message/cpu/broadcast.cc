#include "kernel/message/cpu/broadcast.h"

#include <array>

namespace mxdgl {

BroadcastPlan::BroadcastPlan(const Shape& lhs_shape, const Shape& rhs_shape,
                             const Shape& out_shape) {
  const Shape message = *BroadcastRows(0, *BroadcastRows(0, lhs_shape, rhs_shape), out_shape);
  const std::array<const Shape*, 3> shapes = {&lhs_shape, &rhs_shape, &out_shape};
  const std::array<Access*, 3> accesses = {&lhs, &rhs, &out};
  for (Access* access : accesses) *access = {1, true, {0}};

  // From the last axis outwards: axes join the run until one broadcasts differently.
  std::array<bool, 3> run_steps = {true, true, true};
  for (size_t back = 1; back < message.size(); ++back) {
    const int64_t size = message[message.size() - back];
    if (size == 1) continue;
    std::array<bool, 3> steps;
    for (int i = 0; i < 3; ++i) {
      steps[i] = back < shapes[i]->size() && (*shapes[i])[shapes[i]->size() - back] == size;
    }
    if (run_length == 1) run_steps = steps;
    const bool joins_run = num_runs == 1 && steps == run_steps;

    for (int i = 0; i < 3; ++i) {
      Access& access = *accesses[i];
      access.steps = run_steps[i];
      for (int64_t index = 1; !joins_run && index < size; ++index) {
        const int64_t shift = steps[i] ? index * access.width : 0;
        for (int64_t run = 0; run < num_runs; ++run) {
          access.run_starts.push_back(access.run_starts[run] + shift);
        }
      }
      if (steps[i]) access.width *= size;
    }
    (joins_run ? run_length : num_runs) *= size;
  }
}

void BroadcastPlan::SplitRun(int64_t count) {
  run_length /= count;
  for (; num_runs < count; ++num_runs) {
    for (Access* access : {&lhs, &rhs, &out}) {
      access->run_starts.push_back(access->steps ? num_runs * run_length : 0);
    }
  }
}

}  // namespace mxdgl
