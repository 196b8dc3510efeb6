// MXNet does not tell an extension whether it is training, and a backward pass cannot see the
// forward pass's random numbers. So an operator takes a seed: 64 ones that have passed through
// MXNet's Dropout at a rate of 0.5. In inference they are still ones. In training each is 0 or 2,
// which gives one bit of a key.
#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/core/dropout_mask.h"

namespace mxdgl {

// A view of a seed in a device's memory. On a GPU, only kernels may call is_training and Draw.
class DropoutSeed {
 public:
  explicit DropoutSeed(const Array& seed) : bits_(seed.As<float>()) {
    if (seed.dtype != DType::kFloat32 || seed.size() != kBits)
      Fail(seed.name, " must be ", kBits, " float32s");
  }

  MXDGL_HOST_DEVICE bool is_training() const { return bits_[0] != 1; }

  MXDGL_HOST_DEVICE Dropout Draw(double rate) const {
    uint64_t key = 0;
    for (int i = 0; i < kBits; ++i) key = key << 1 | (bits_[i] != 0);
    return Dropout(is_training() ? rate : 0, key);
  }

 private:
  static constexpr int kBits = 64;

  const float* bits_;
};

// seed.Draw(rate), for the host to pass to other kernels.
inline Kernel<Dropout(DropoutSeed seed, double rate)> DrawDropout;

}  // namespace mxdgl
