#include "kernel/dense/sparse_product.h"

#include <algorithm>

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

void Transpose(const Array& matrix, const Array& out) {
  constexpr int64_t kBand = 16;  // So many rows of the result take a cache line from each row.
  const int64_t rows = out.rows(), columns = out.width();
  ParallelFor(DivideUp(rows, kBand), kGrain / (1 + 4 * columns), [&](int64_t band, int64_t end) {
    DispatchFloat(out.dtype, [&](auto type) {
      using T = decltype(type);
      for (; band < end; ++band) {
        for (int64_t j = 0; j < columns; ++j) {
          for (int64_t i = band * kBand; i < std::min(rows, (band + 1) * kBand); ++i) {
            out.As<T>()[i * columns + j] = matrix.As<T>()[j * rows + i];
          }
        }
      }
    });
  });
}

const OnCpu kDropStored(mxdgl::DropStored, DropStored);
const OnCpu kTranspose(mxdgl::Transpose, Transpose);

}  // namespace
}  // namespace mxdgl::cpu
