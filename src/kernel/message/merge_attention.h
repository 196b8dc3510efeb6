#pragma once

#include <cmath>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/message/merge_relations.h"

namespace mxdgl {

// Attention over some of each destination's edges.
struct PartialAttention {
  Array out;         // (destinations, heads, width)
  Array statistics;  // (destinations, 2, heads): each softmax's maximum and sum.
};

// Makes `total` the attention over the edges of both, as if they had shared one softmax.
inline Kernel<void(const PartialAttention& part, const PartialAttention& total)> MergeAttention;

// MergeAttention for one head of one destination.
template <class T>
class HeadMerger {
 public:
  using Acc = Accumulator<T>;

  HeadMerger(const PartialAttention& part, const PartialAttention& total)
      : heads_(total.out.shape[1]),
        width_(total.out.shape[2]),
        part_(part.out.As<T>()),
        total_(total.out.As<T>()),
        part_statistics_(part.statistics.As<Acc>()),
        total_statistics_(total.statistics.As<Acc>()) {}

  // `head` counts through all the destinations.
  MXDGL_HOST_DEVICE void operator()(int64_t head) const {
    const int64_t at = head + head / heads_ * heads_;
    const Acc* theirs = part_statistics_ + at;
    Acc* own = total_statistics_ + at;
    if (theirs[heads_] == 0) return;  // It has no edges, or only scores of -inf.
    const Acc maximum = own[heads_] == 0 || theirs[0] > own[0] ? theirs[0] : own[0];
    const Acc own_sum = Scaled(own[heads_], std::exp(own[0] - maximum));
    const Acc their_sum = theirs[heads_] * std::exp(theirs[0] - maximum);
    own[0] = maximum;
    own[heads_] = own_sum + their_sum;
    const Acc own_share = own_sum / own[heads_], their_share = their_sum / own[heads_];
    for (int64_t k = head * width_; k < (head + 1) * width_; ++k) {
      total_[k] = Narrow<T>(own_share * Widen(total_[k]) + their_share * Widen(part_[k]));
    }
  }

 private:
  int64_t heads_;
  int64_t width_;
  const T* part_;
  T* total_;
  const Acc* part_statistics_;
  Acc* total_statistics_;
};

}  // namespace mxdgl
