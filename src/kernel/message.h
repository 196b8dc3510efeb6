// The vocabulary of message passing, shared by the kernels' contracts and the vector code.
#pragma once

#include "kernel/portable.h"

namespace mxdgl {

// What an array has one row for.
enum class Target { kSource, kEdge, kDestination };

enum class BinaryOp { kCopy, kAdd, kSub, kMul, kDiv };

enum class Reducer { kSum, kMax, kMin };

// A mean is a sum that is divided by the count.
struct Reduction {
  Reducer reducer;
  bool is_mean;
};

// Whether a later `value` takes over a max or min from `best`. The first NaN wins for good.
template <class T>
MXDGL_HOST_DEVICE static inline bool Beats(Reducer reducer, T value, T best) {
  return best == best && !(reducer == Reducer::kMax ? value <= best : value >= best);
}

// The power of a node's degree that divides the messages it sends or receives.
enum class DegreeNorm { kNone, kSqrt, kFull };

}  // namespace mxdgl
