#include "kernel/core/cuda/checked_csr.h"
#include "kernel/dense/sparse_product.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Drop(const CheckedCsr& data, Dropout dropout, T* values) {
  ForEach(data.num_edges, [=] __device__(int64_t at) {
    using Acc = Accumulator<T>;
    const Acc factor = dropout.ElementFactor<Acc>(data.RowOf(at) * data.num_cols + data.Column(at));
    values[at] = Narrow<T>(data.values.At<Acc>(at) * factor);
  });
}

template <class T>
void Swap(const T* matrix, int64_t rows, int64_t columns, T* out) {
  ForEach(rows * columns,
          [=] __device__(int64_t i) { out[i] = matrix[i % columns * rows + i / columns]; });
}

void DropStored(const Csr& data, const Dropout& dropout, void* values) {
  DispatchFloat(data.dtype, [&](auto type) {
    Drop(CheckIndptr(data), dropout, static_cast<decltype(type)*>(values));
  });
}

void Transpose(const Array& matrix, const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Swap<T>(matrix.As<T>(), out.rows(), out.width(), out.As<T>());
  });
}

const OnCuda kDropStored(mxdgl::DropStored, DropStored);
const OnCuda kTranspose(mxdgl::Transpose, Transpose);

}  // namespace
}  // namespace mxdgl::cuda
