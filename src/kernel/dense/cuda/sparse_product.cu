#include "kernel/core/cuda/checked_csr.h"
#include "kernel/dense/sparse_product.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Drop(const CheckedCsr& data, Dropout dropout, T* values) {
  ForEach(data.num_edges, [=] __device__(int64_t at) {
    using Acc = Accumulator<T>;
    const Acc factor =
        dropout.Resolved().ElementFactor<Acc>(data.RowOf(at) * data.num_cols + data.Column(at));
    values[at] = Narrow<T>(data.values.At<Acc>(at) * factor);
  });
}

void DropStored(const Csr& data, const Dropout& dropout, void* values) {
  DispatchFloat(data.dtype, [&](auto type) {
    Drop(CheckIndptr(data), dropout, static_cast<decltype(type)*>(values));
  });
}

const OnCuda kDropStored(mxdgl::DropStored, DropStored);

}  // namespace
}  // namespace mxdgl::cuda
