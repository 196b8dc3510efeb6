#include "kernel/dense/dropout.h"

#include <algorithm>
#include <cstring>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlock = 1024;

// Drawing first leaves a loop that the compiler vectorises.
template <class T>
void DropBlock(const Dropout dropout, int64_t first, int64_t count, const T* data, T* out) {
  uint16_t draws[kBlock];
  for (int64_t i = 0; i < count; i += 4) {
    const uint64_t bits = dropout.Draws((first + i) / 4);
    std::memcpy(draws + i, &bits, sizeof(bits));
  }
  const auto scale = dropout.Scale<Accumulator<T>>();
  for (int64_t i = 0; i < count; ++i) {
    out[first + i] = Narrow<T>(Widen(data[first + i]) * (dropout.Keeps(draws[i]) ? scale : 0));
  }
}

void DropElements(const Array& data, const Dropout& dropout, const Array& out) {
  DispatchFloat(data.dtype, [&](auto type) {
    using T = decltype(type);
    ParallelForBlocks(data.size(), kBlock, [&](int64_t begin, int64_t end) {
      DropBlock(dropout, begin, end - begin, data.As<T>(), out.As<T>());
    });
  });
}

const OnCpu kDropElements(mxdgl::DropElements, DropElements);

}  // namespace
}  // namespace mxdgl::cpu
