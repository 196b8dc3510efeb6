// The vocabulary of message passing, shared by the kernels' contracts and the vector code.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernel/core/portable.h"
#include "kernel/core/target.h"

namespace mxdgl {

enum class BinaryOp { kCopy, kAdd, kSub, kMul, kDiv, kAddRelu };

enum class Reducer { kSum, kMax, kMin };

// A mean is a sum that is divided by the count.
struct Reduction {
  Reducer reducer;
  bool is_mean;
};

// Whether a later `value` replaces `best` in a max or min. The first NaN is never replaced.
template <class T>
MXDGL_HOST_DEVICE static inline bool IsNewExtremum(Reducer reducer, T value, T best) {
  return best == best && !(reducer == Reducer::kMax ? value <= best : value >= best);
}

// The power of a node's degree that divides the messages it sends or receives.
enum class DegreeNorm { kNone, kSqrt, kFull };

// What divides the messages of the nodes at one end of the edges.
struct Norm {
  MXDGL_HOST_DEVICE bool is_active() const { return power != DegreeNorm::kNone || parent_degrees; }

  // `count` is the number of edges that `node` has in this graph.
  template <class Acc>
  MXDGL_HOST_DEVICE Acc Divisor(Target end, int64_t node, int64_t count) const {
    const auto at_least_1 = [](int64_t n) { return static_cast<Acc>(n > 1 ? n : 1); };
    const Acc degree = at_least_1(parent_degrees ? parent_degrees[node] : count);
    const Acc divisor = power == DegreeNorm::kNone   ? 1
                        : power == DegreeNorm::kSqrt ? std::sqrt(degree)
                                                     : degree;
    // Scales a destination's sum by degree / count, so that a sample estimates it without bias.
    const bool is_sample = parent_degrees && end == Target::kDestination;
    return is_sample ? divisor * (at_least_1(count) / degree) : divisor;
  }

  DegreeNorm power = DegreeNorm::kNone;
  const int64_t* parent_degrees = nullptr;  // For a block, the degrees in the graph it is cut from.
};

}  // namespace mxdgl
