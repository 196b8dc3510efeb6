#include "kernel/dense/sparse_product.h"

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

void DropStored(const Csr& data, const Dropout& dropout, void* values) {
  CheckIndptr(data);
  ParallelForRows(data.indptr, data.num_rows, kGrain, [&](int64_t row, int64_t end) {
    DispatchFloat(data.dtype, [&](auto type) {
      using T = decltype(type);
      for (; row < end; ++row) {
        for (int64_t at = data.indptr[row]; at < data.indptr[row + 1]; ++at) {
          const auto factor =
              dropout.ElementFactor<Accumulator<T>>(row * data.num_cols + CheckedColumn(data, at));
          static_cast<T*>(values)[at] =
              Narrow<T>(Widen(static_cast<const T*>(data.values)[at]) * factor);
        }
      }
    });
  });
}

const OnCpu kDropStored(mxdgl::DropStored, DropStored);

}  // namespace
}  // namespace mxdgl::cpu
