// Sums along runs of elements: first down to one vector, and then across its lanes.
#pragma once

#include "kernel/core/cpu/vector/lanes.h"

namespace mxdgl::cpu::MXDGL_ISA {

// Adds up the vectors of a run of at least kLanes elements. The last vector is moved back to end
// with the run, and the lanes that it shares with its neighbour are left out.
template <class Acc, int kLanes>
class RunFolder {
 public:
  using V = Vector<Acc, kLanes>;

  explicit RunFolder(int64_t length) : length_(length) {
    Acc lanes_to_end[kLanes];
    for (int i = 0; i < kLanes; ++i) lanes_to_end[i] = kLanes - i;
    is_new_ = Load<kLanes>(lanes_to_end) <= static_cast<Acc>(length % kLanes);
  }

  // term(i) is the vector that starts at element i.
  template <class Term>
  V operator()(Term term) const {
    V total = term(0);
    int64_t i = kLanes;
    // Adding four terms to each other first keeps the chain of dependent additions short.
#pragma GCC unroll 4
    for (; i + 4 * kLanes <= length_; i += 4 * kLanes) {
      total += (term(i) + term(i + kLanes)) + (term(i + 2 * kLanes) + term(i + 3 * kLanes));
    }
    Unrolled<3>([&](int) {
      if (i + kLanes > length_) return;
      total += term(i);
      i += kLanes;
    });
    if (i < length_) total += is_new_ ? term(length_ - kLanes) : V{};
    return total;
  }

 private:
  int64_t length_;
  decltype(V{} <= V{}) is_new_;
};

// Horizontal sums: writes the sum of the lanes of each vector that it is given.
template <class Acc, int kLanes>
class LaneSums {
 public:
  using V = Vector<Acc, kLanes>;

  explicit LaneSums(Acc* out) : out_(out) {}

  // kCount divides kLanes, and is the same in every call.
  template <int kCount>
  void Add(const V* vectors) {
    if constexpr (kCount < kLanes) {
      Unrolled<kCount>([&](int i) { pending_[count_++] = vectors[i]; });
      if (count_ < kLanes) return;
      vectors = pending_;
    }
    Store(Merge<kLanes>(vectors), out_);
    out_ += kLanes;
    count_ = 0;
  }

  void Finish() {
    Acc sums[kLanes];
    Store(Merge<kLanes>(pending_), sums);
    for (int i = 0; i < count_; ++i) out_[i] = sums[i];
  }

 private:
  // Lane i of the result is a partial sum of vectors[i % kCount].
  template <int kCount>
  static V Merge(const V* vectors) {
    if constexpr (kCount == 1) {
      return *vectors;
    } else {
      constexpr int kHalf = kCount / 2;
      return AddPairs<kHalf>(Merge<kHalf>(vectors), Merge<kHalf>(vectors + kHalf),
                             std::make_integer_sequence<int, kLanes>());
    }
  }

  // Adds lanes that are kBit apart: b's where the index has that bit, and a's elsewhere.
  template <int kBit, int... kLane>
  static V AddPairs(V a, V b, std::integer_sequence<int, kLane...>) {
    const V own = Shuffle<(kLane & kBit ? kLanes + kLane : kLane)...>(a, b);
    const V other = Shuffle<(kLane & kBit ? kLane : kLanes + kLane)...>(a, b);
    return own + Shuffle<(kLane ^ kBit)...>(other, other);
  }

  V pending_[kLanes] = {};
  int count_ = 0;
  Acc* out_;
};

}  // namespace mxdgl::cpu::MXDGL_ISA
