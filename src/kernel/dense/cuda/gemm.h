// The matrix product of cuBLAS.
#pragma once

#include "kernel/core/array.h"

namespace mxdgl::cuda {

// A row-major matrix, or its transpose. An array of three axes is a batch of matrices.
struct Factor {
  const Array& array;
  bool is_transposed;
};

// c = a @ b, or c += a @ b, on the current stream. Sums are taken in the accumulator's type.
void Gemm(const Factor& a, const Factor& b, const Array& c, bool accumulates = false);

}  // namespace mxdgl::cuda
