#include "kernel/core/cuda/launch.h"
#include "kernel/scoring/complex_product.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Multiply(const T* a, const T* b, bool conjugates, int64_t size, int64_t half, T* out) {
  ForEach(size / 2, [=] __device__(int64_t i) {
    const int64_t at = i + i / half * half;
    MultiplyComplex(a + at, b + at, conjugates ? -1 : 1, half, out + at);
  });
}

void ComplexProduct(const Array& a, const Array& b, bool conjugates, const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Multiply<T>(a.As<T>(), b.As<T>(), conjugates, out.size(), out.shape.back() / 2, out.As<T>());
  });
}

const OnCuda kComplexProduct(mxdgl::ComplexProduct, ComplexProduct);

}  // namespace
}  // namespace mxdgl::cuda
