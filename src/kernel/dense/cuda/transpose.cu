#include "kernel/core/cuda/launch.h"
#include "kernel/dense/transpose.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void TransposeAs(const T* matrix, int64_t rows, int64_t columns, T* out) {
  ForEach(rows * columns,
          [=] __device__(int64_t i) { out[i] = matrix[i % columns * rows + i / columns]; });
}

void Transpose(const Array& matrix, const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    TransposeAs<T>(matrix.As<T>(), out.rows(), out.width(), out.As<T>());
  });
}

const OnCuda kTranspose(mxdgl::Transpose, Transpose);

}  // namespace
}  // namespace mxdgl::cuda
