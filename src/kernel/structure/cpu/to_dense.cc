#include "kernel/structure/to_dense.h"

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

void ToDense(const Csr& matrix, const Array& out) {
  CheckIndptr(matrix);
  Clear(out);
  ParallelForRows(matrix.indptr, matrix.num_rows, kGrain, [&](int64_t row, int64_t end) {
    DispatchFloat(out.dtype, [&](auto type) {
      using T = decltype(type);
      for (; row < end; ++row) {
        for (int64_t at = matrix.indptr[row]; at < matrix.indptr[row + 1]; ++at) {
          T& element = out.As<T>()[row * matrix.num_cols + CheckedColumn(matrix, at)];
          element = Narrow<T>(Widen(element) + Widen(static_cast<const T*>(matrix.values)[at]));
        }
      }
    });
  });
}

const OnCpu kToDense(mxdgl::ToDense, ToDense);

}  // namespace
}  // namespace mxdgl::cpu
