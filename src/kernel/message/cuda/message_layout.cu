#include "kernel/message/cuda/message_layout.h"

namespace mxdgl::cuda {

MessageAxes::MessageAxes(const Shape& lhs, const Shape& rhs, const Shape& out) {
  const Shape message = *BroadcastRows(0, lhs, rhs);
  if (RowWidth(message) > kMaxLength / kWarpLanes) {
    Fail("on a GPU, a row must have at most ", kMaxLength / kWarpLanes, " elements, got ",
         RowWidth(message));
  }
  Offsets widths = {1, 1};
  for (size_t back = 1; back < message.size(); ++back) {
    const auto size = static_cast<uint32_t>(message[message.size() - back]);
    if (size == 1) continue;
    const auto has = [&](const Shape& shape) {
      return back < shape.size() && shape[shape.size() - back] > 1;
    };
    const Axis axis = {size, {has(lhs) ? widths.lhs : 0, has(rhs) ? widths.rhs : 0}, has(out)};
    if (has(lhs)) widths.lhs *= size;
    if (has(rhs)) widths.rhs *= size;
    Axis* last = axes_.empty() ? nullptr : &axes_.back();
    if (last && last->is_kept == axis.is_kept && axis.step.lhs == last->step.lhs * last->size &&
        axis.step.rhs == last->step.rhs * last->size) {
      last->size *= size;
    } else {
      axes_.push_back(axis);
    }
  }
  if (axes_.empty()) axes_.push_back({1, {1, 1}, true});
}

MessageLayout MessageAxes::InPacksOf(int size) const {
  std::vector<Axis> kept, summed;
  for (Axis axis : axes_) {
    if (kept.empty() && summed.empty()) {
      axis = {axis.size / size, {axis.step.lhs * size, axis.step.rhs * size}, axis.is_kept};
    }
    (axis.is_kept ? kept : summed).push_back(axis);
  }
  const Axis& last = axes_.front();
  return {Along(kept), Along(summed), !last.is_kept, last.step.lhs != 0, last.step.rhs != 0};
}

AxisOffsets MessageAxes::Along(const std::vector<Axis>& axes) {
  if (axes.empty()) return {};
  if (axes.size() == 1) return {axes[0].size, axes[0].step, nullptr};
  std::vector<Offsets> table = {{0, 0}};
  for (const Axis& axis : axes) {
    const size_t inner = table.size();
    for (size_t i = inner; i < inner * axis.size; ++i) {
      table.push_back({table[i - inner].lhs + axis.step.lhs, table[i - inner].rhs + axis.step.rhs});
    }
  }
  return {static_cast<uint32_t>(table.size()), {0, 0}, Upload(table)};
}

}  // namespace mxdgl::cuda
