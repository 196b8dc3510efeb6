// Counter-based random numbers. A draw depends only on a key and on what it is drawn for, so the
// order of work, the thread count and the device cannot change it.
#pragma once

#include <cstdint>

#include "kernel/core/portable.h"

namespace mxdgl {

constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

// The mixing function of SplitMix64, for a word or a vector of them.
template <class Words>
MXDGL_HOST_DEVICE static inline Words SplitMix(Words x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// A SplitMix64 stream whose start is a hash of the key and the subject, such as a vertex id.
class RandomStream {
 public:
  MXDGL_HOST_DEVICE RandomStream(uint64_t key, uint64_t subject) : state_(Hash(key, subject)) {}

  // For a subject that needs a single draw.
  MXDGL_HOST_DEVICE static uint64_t Hash(uint64_t key, uint64_t subject) {
    return SplitMix(key + subject * kGoldenRatio);
  }

  MXDGL_HOST_DEVICE uint64_t Next() { return SplitMix(state_ += kGoldenRatio); }

  // As it would be after `count` draws.
  MXDGL_HOST_DEVICE RandomStream After(uint64_t count) const {
    RandomStream later = *this;
    later.state_ += count * kGoldenRatio;
    return later;
  }

  // Uniform on [0, bound), without bias: Lemire's multiply-and-reject.
  MXDGL_HOST_DEVICE uint32_t Below(uint32_t bound) {
    while (true) {
      const uint64_t product = (Next() >> 32) * bound;
      const auto fraction = static_cast<uint32_t>(product);
      if (fraction >= bound || fraction >= (0u - bound) % bound) {
        return static_cast<uint32_t>(product >> 32);
      }
    }
  }

  // Uniform on the open interval (0, 1).
  MXDGL_HOST_DEVICE double Unit() { return (static_cast<double>(Next() >> 12) + 0.5) * 0x1p-52; }

 private:
  uint64_t state_;
};

}  // namespace mxdgl
