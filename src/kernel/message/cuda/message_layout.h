// Broadcasting, as lanes see it. An axis of the message is either kept in the output or summed
// away, so an element's offset in each operand is the sum of two offsets, one for each kind.
#pragma once

#include <cstdint>
#include <vector>

#include "kernel/core/cuda/launch.h"
#include "kernel/core/shape.h"

namespace mxdgl::cuda {

// Offsets into a row of each operand.
struct Offsets {
  uint32_t lhs;
  uint32_t rhs;
};

// The offsets along some axes: strided for one axis, or from a table for several.
struct AxisOffsets {
  __device__ Offsets operator[](uint32_t i) const {
    return table ? table[i] : Offsets{i * step.lhs, i * step.rhs};
  }

  uint32_t count = 1;
  Offsets step = {0, 0};
  const Offsets* table = nullptr;
};

// A pack lies along the message's last axis.
struct MessageLayout {
  AxisOffsets kept;
  AxisOffsets summed;
  bool sums_packs;  // Whether that axis is summed, so that a pack gives one number.
  bool lhs_steps;   // Whether the operand has that axis.
  bool rhs_steps;
};

class MessageAxes {
 public:
  // The three shapes must broadcast together, and have no empty axis but the first.
  MessageAxes(const Shape& lhs, const Shape& rhs, const Shape& out);

  int64_t run_length() const { return axes_.front().size; }

  // `size` must divide run_length().
  MessageLayout InPacksOf(int size) const;

 private:
  struct Axis {
    uint32_t size;
    Offsets step;
    bool is_kept;
  };

  static AxisOffsets Along(const std::vector<Axis>& axes);

  std::vector<Axis> axes_;  // Last axis first. Neighbours that broadcast alike are joined.
};

}  // namespace mxdgl::cuda
