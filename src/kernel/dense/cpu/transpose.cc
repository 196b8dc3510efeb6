#include "kernel/dense/transpose.h"

#include <algorithm>

#include "kernel/core/cpu/threads.h"
#include "kernel/core/portable.h"

namespace mxdgl::cpu {
namespace {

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

const OnCpu kTranspose(mxdgl::Transpose, Transpose);

}  // namespace
}  // namespace mxdgl::cpu
