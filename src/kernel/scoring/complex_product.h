#pragma once

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// out = a * b, or a * conj(b). The last axis holds complex numbers, real parts first.
inline Kernel<void(const Array& a, const Array& b, bool conjugates, const Array& out)>
    ComplexProduct;

// One product of ComplexProduct. Each imaginary part lies `half` elements after its real part.
template <class T>
MXDGL_HOST_DEVICE void MultiplyComplex(const T* a, const T* b, Accumulator<T> sign, int64_t half,
                                       T* out) {
  const Accumulator<T> x = Widen(a[0]), y = Widen(a[half]), u = Widen(b[0]),
                       v = sign * Widen(b[half]);
  out[0] = Narrow<T>(x * u - y * v);
  out[half] = Narrow<T>(x * v + y * u);
}

}  // namespace mxdgl
