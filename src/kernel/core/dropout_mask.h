#pragma once

#include <cstdint>

#include "kernel/core/random.h"

namespace mxdgl {

// Dropout whose mask follows from the key, so that a backward pass needs no copy of it.
class Dropout {
 public:
  Dropout() = default;

  // The rate, which is below 1, is rounded down to a multiple of 2^-16.
  MXDGL_HOST_DEVICE Dropout(double rate, uint64_t key)
      : threshold_(static_cast<uint16_t>(rate * 65536)), key_(key) {}

  // The host's view of a dropout that is being drawn on a GPU. It counts as active, although the
  // seed may turn it off. Kernels take their masks from Resolved().
  static Dropout OnDevice(double rate, const Dropout* drawn) {
    Dropout pending(rate, 0);
    pending.drawn_ = drawn;
    return pending;
  }

  // A choice between two addresses could make nvcc copy a kernel's parameters to local memory.
  MXDGL_HOST_DEVICE Dropout Resolved() const {
    Dropout resolved = *this;
    if (drawn_) resolved = *drawn_;
    return resolved;
  }

  MXDGL_HOST_DEVICE bool is_active() const { return threshold_ != 0; }
  uint16_t threshold() const { return threshold_; }
  uint64_t key() const { return key_; }

  // For a dense array: 16 random bits for each of elements 4 * quad to 4 * quad + 3, lowest first.
  MXDGL_HOST_DEVICE uint64_t Draws(int64_t quad) const { return RandomStream::Hash(key_, quad); }

  MXDGL_HOST_DEVICE bool Keeps(uint16_t draw) const { return draw >= threshold_; }

  template <class T>
  MXDGL_HOST_DEVICE T Scale() const {
    return T{65536} / (65536 - threshold_);
  }

  // What element `index` of a dense array is multiplied by.
  template <class T>
  MXDGL_HOST_DEVICE T ElementFactor(int64_t index) const {
    return !is_active() || Keeps(static_cast<uint16_t>(Draws(index / 4) >> index % 4 * 16))
               ? Scale<T>()
               : 0;
  }

  // Multiplies each of an edge's values by 0 or by 1 / (1 - rate). One draw serves four.
  template <class T>
  void Apply(int64_t position, int64_t count, T* values) const {
    const T factors[] = {0, Scale<T>()};
    RandomStream random(key_, position);
    uint64_t bits = 0;
    for (int64_t i = 0; i < count; ++i, bits >>= 16) {
      if (i % 4 == 0) bits = random.Next();
      values[i] *= factors[Keeps(static_cast<uint16_t>(bits))];
    }
  }

  // What Apply multiplies value `index` by.
  template <class T>
  MXDGL_HOST_DEVICE T Factor(int64_t position, int64_t index) const {
    if (!is_active()) return 1;
    const uint64_t bits = RandomStream(key_, position).After(index / 4).Next();
    return Keeps(static_cast<uint16_t>(bits >> index % 4 * 16)) ? Scale<T>() : 0;
  }

 private:
  uint16_t threshold_ = 0;
  uint64_t key_ = 0;
  const Dropout* drawn_ = nullptr;
};

}  // namespace mxdgl
