// The entry points of the vector code for dense arrays.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/dtype.h"
#include "kernel/dense/activation.h"

namespace mxdgl::cpu {

// Two inputs and an output, of `count` elements each.
struct Elements {
  DType dtype;
  Activation activation;
  const void* a;
  const void* b;
  int64_t count;
  void* out;
};

// Writes activation(a + b).
MXDGL_VECTOR_KERNEL(Activate, void(const Elements& elements))

// Takes a as the result of Activate and b as its gradient, and writes the gradient of the sum.
MXDGL_VECTOR_KERNEL(ActivationGradient, void(const Elements& elements))

// c = a @ b, in the accumulator's type `dtype`. The rows of b and c are whole vectors.
struct Product {
  DType dtype;
  const void* a;  // Element (i, k) is at i * a_row_stride + k * a_depth_stride.
  int64_t a_row_stride;
  int64_t a_depth_stride;
  const void* b;
  int64_t b_stride;
  void* c;
  int64_t c_stride;
  int64_t rows;
  int64_t depth;
  int64_t columns;
  bool accumulates;  // Whether the product is added to c.
  // Cache lines to fetch along the way, so that the next operands arrive while this one is busy.
  const void* const* upcoming;
  int64_t num_upcoming;
};

MXDGL_VECTOR_KERNEL(Gemm, void(const Product& product))

}  // namespace mxdgl::cpu
