#include "kernel/core/cuda/checked_csr.h"
#include "kernel/structure/to_dense.h"

namespace mxdgl::cuda {
namespace {

// A row has one thread, so that duplicate entries add up in storage order.
template <class T>
void AddEntries(const CheckedCsr& matrix, T* out) {
  ForEach(matrix.num_rows, [=] __device__(int64_t row) {
    const RowSpan span = matrix.Row(row);
    for (int64_t at = span.begin; at < span.end; ++at) {
      T& element = out[row * matrix.num_cols + matrix.Column(at)];
      element = Narrow<T>(Widen(element) + Widen(static_cast<const T*>(matrix.values.data)[at]));
    }
  });
}

void ToDense(const Csr& matrix, const Array& out) {
  Clear(out);
  DispatchFloat(out.dtype,
                [&](auto type) { AddEntries(CheckIndptr(matrix), out.As<decltype(type)>()); });
}

const OnCuda kToDense(mxdgl::ToDense, ToDense);

}  // namespace
}  // namespace mxdgl::cuda
