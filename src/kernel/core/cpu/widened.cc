#include "kernel/core/cpu/widened.h"

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/device.h"

namespace mxdgl::cpu {
namespace {

template <class From, class To>
void Convert(const Array& from, const Array& to) {
  ParallelFor(to.size(), 4 * kGrain, [&](int64_t begin, int64_t end) {
    CopyConverted(from.As<From>() + begin, end - begin, to.As<To>() + begin);
  });
}

}  // namespace

Array Widened(const Array& array) {
  const Array wide = RoomToCompute(array);
  if (array.dtype == DType::kFloat16) Convert<Half, float>(array, wide);
  return wide;
}

Array RoomToCompute(const Array& out) {
  return out.dtype == DType::kFloat16 ? Scratch(DType::kFloat32, out.shape) : out;
}

void RoundInto(const Array& computed, const Array& out) {
  if (out.dtype == DType::kFloat16) Convert<float, Half>(computed, out);
}

}  // namespace mxdgl::cpu
