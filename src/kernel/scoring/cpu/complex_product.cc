#include "kernel/scoring/complex_product.h"

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

template <class T>
void MultiplyRow(const T* a, const T* b, bool conjugates, int64_t half, T* out) {
#pragma omp simd
  for (int64_t k = 0; k < half; ++k)
    MultiplyComplex(a + k, b + k, conjugates ? -1 : 1, half, out + k);
}

void ComplexProduct(const Array& a, const Array& b, bool conjugates, const Array& out) {
  if (out.size() == 0) return;
  const int64_t width = out.shape.back();
  ParallelFor(out.size() / width, 4 * kGrain / width, [&](int64_t begin, int64_t end) {
    DispatchFloat(out.dtype, [&](auto type) {
      using T = decltype(type);
      for (int64_t at = begin * width; at < end * width; at += width) {
        MultiplyRow(a.As<T>() + at, b.As<T>() + at, conjugates, width / 2, out.As<T>() + at);
      }
    });
  });
}

const OnCpu kComplexProduct(mxdgl::ComplexProduct, ComplexProduct);

}  // namespace
}  // namespace mxdgl::cpu
