#include "kernel/core/cuda/launch.h"
#include "kernel/dense/dropout.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Drop(const T* data, Dropout dropout, int64_t size, T* out) {
  ForEach(size, [=] __device__(int64_t i) {
    const bool is_kept = dropout.Keeps(static_cast<uint16_t>(dropout.Draws(i / 4) >> i % 4 * 16));
    out[i] = Narrow<T>(Widen(data[i]) * (is_kept ? dropout.Scale<Accumulator<T>>() : 0));
  });
}

void DropElements(const Array& data, const Dropout& dropout, const Array& out) {
  DispatchFloat(data.dtype, [&](auto type) {
    using T = decltype(type);
    Drop<T>(data.As<T>(), dropout, data.size(), out.As<T>());
  });
}

const OnCuda kDropElements(mxdgl::DropElements, DropElements);

}  // namespace
}  // namespace mxdgl::cuda
