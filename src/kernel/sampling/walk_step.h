// One step of a random walk, in the same way on every device.
//
// Neighbors is a device's view of the edges that a walk may take next. It has:
//   size()
//   Column(index)
//   Weight(index)                  1 in a graph without weights
//   has_fast_draw()                whether total() and Draw() may be called
//   total()                        the sum of the weights
//   Draw(random)                   an index, drawn without a pass over the row
//   DrawByScan(random, weight_at)  an index drawn by other weights, or -1 if none is positive
//   Find(column)                   the first index whose column is not below `column`
//   At(node)                       another row of the graph, of which only the columns are read
#pragma once

#include <cstdint>

#include "kernel/core/random.h"
#include "kernel/sampling/random_walk.h"

namespace mxdgl {

constexpr int64_t kNoNode = -1;

class Stepper {
 public:
  explicit Stepper(const WalkOptions& options)
      : stop_probability_(options.stop_probability),
        is_biased_(options.p != 1 || options.q != 1),
        return_bias_(1 / options.p),
        in_out_bias_(1 / options.q) {}

  MXDGL_HOST_DEVICE bool Stops(RandomStream& random) const {
    return stop_probability_ > 0 && random.Unit() < stop_probability_;
  }

  // Returns the next node, or kNoNode if the walk cannot go on. `previous` is kNoNode in a first
  // step.
  template <class Neighbors>
  MXDGL_HOST_DEVICE int64_t Step(const Neighbors& neighbors, int64_t previous,
                                 RandomStream& random) const {
    const bool is_biased = is_biased_ && previous != kNoNode;
    if (neighbors.has_fast_draw()) {
      if (neighbors.total() == 0) return kNoNode;
      if (!is_biased) return neighbors.Column(neighbors.Draw(random));
      if (const int64_t next = DrawBiasedByRejection(neighbors, previous, random); next != kNoNode)
        return next;
    }
    const int64_t index = neighbors.DrawByScan(random, [&](int64_t i) {
      return neighbors.Weight(i) * (is_biased ? Bias(neighbors, previous, neighbors.Column(i)) : 1);
    });
    return index < 0 ? kNoNode : neighbors.Column(index);
  }

 private:
  // Rejection sampling, which gives up once it has cost as much as reading the row. The way back
  // may rise far above all other edges, so its excess is drawn apart, as in KnightKing (Yang et
  // al.).
  template <class Neighbors>
  MXDGL_HOST_DEVICE int64_t DrawBiasedByRejection(const Neighbors& neighbors, int64_t previous,
                                                  RandomStream& random) const {
    constexpr int64_t kMinTries = 16;
    const double low = in_out_bias_ < 1 ? in_out_bias_ : 1,
                 high = in_out_bias_ < 1 ? 1 : in_out_bias_;
    const int64_t size = neighbors.size();
    double excess = 0;
    if (return_bias_ > high) {
      for (int64_t i = neighbors.Find(previous); i < size && neighbors.Column(i) == previous; ++i) {
        excess += (return_bias_ - high) * neighbors.Weight(i);
      }
    }
    for (int64_t tries = 0; tries < kMinTries || tries < size; ++tries) {
      if (excess > 0 && random.Unit() * (excess + high * neighbors.total()) < excess)
        return previous;
      const int64_t next = neighbors.Column(neighbors.Draw(random));
      const double level = random.Unit() * high;
      if ((level < low && next != previous) || level < Bias(neighbors, previous, next)) return next;
    }
    return kNoNode;
  }

  template <class Neighbors>
  MXDGL_HOST_DEVICE double Bias(const Neighbors& neighbors, int64_t previous, int64_t next) const {
    if (next == previous) return return_bias_;
    const Neighbors onward = neighbors.At(next);
    const int64_t index = onward.Find(previous);
    return index < onward.size() && onward.Column(index) == previous ? 1 : in_out_bias_;
  }

  double stop_probability_;
  bool is_biased_;
  double return_bias_;
  double in_out_bias_;
};

}  // namespace mxdgl
