// For kernels that compute only in the accumulator's type. Copies last until the call ends.
#pragma once

#include "kernel/core/array.h"

namespace mxdgl::cpu {

// `array` itself or, if that is float16, a copy in float32.
Array Widened(const Array& array);

// Where to compute `out`: in itself or, if it is float16, in an uninitialised float32 array.
Array RoomToCompute(const Array& out);

// Rounds what was computed there into `out`.
void RoundInto(const Array& computed, const Array& out);

}  // namespace mxdgl::cpu
