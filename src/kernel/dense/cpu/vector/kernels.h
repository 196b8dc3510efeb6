// The entry points of the vector code for dense arrays.
#pragma once

#include <cstdint>

#include "kernel/core/cpu/isa.h"
#include "kernel/core/dtype.h"
#include "kernel/dense/activation.h"

namespace mxdgl::cpu {

// Rows of a tile, in the accumulator's type, and of arrays of type `dtype` that have no padding.
struct EpilogueRows {
  DType dtype;
  Activation activation;
  int64_t rows;
  int64_t columns;
  void* tile;
  int64_t tile_stride;
  void* array;
  const void* other = nullptr;
  const void* bias = nullptr;
  const uint16_t* draws = nullptr;  // For dropout, which keeps those that reach the threshold.
  uint16_t threshold = 0;
  double scale = 1;
};

// array = dropout(activation(tile + bias + other)).
MXDGL_VECTOR_KERNEL(WriteEpilogue, void(const EpilogueRows& rows))

// The gradient of WriteEpilogue, whose result is `other`, with `array` as that result's gradient.
MXDGL_VECTOR_KERNEL(ReadEpilogueGradient, void(const EpilogueRows& rows))

// Writes Dropout::Draws for `count` quads, which is a multiple of 8.
MXDGL_VECTOR_KERNEL(DrawQuads, void(uint64_t key, int64_t first, int64_t count, uint16_t* draws))

// Adds each row of a tile to `sum`. Both are padded to whole vectors.
MXDGL_VECTOR_KERNEL(AddRows, void(DType dtype, const void* tile, int64_t rows, int64_t columns,
                                  int64_t stride, void* sum))

// to[i][j] = from[j][i] for i < rows and j < columns. `to` is in the accumulator's type.
MXDGL_VECTOR_KERNEL(Transpose, void(DType dtype, const void* from, int64_t from_stride,
                                    int64_t rows, int64_t columns, void* to, int64_t to_stride))

// c = a @ b, in the accumulator's type `dtype`. The rows of b and c are whole vectors.
struct TileProduct {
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

MXDGL_VECTOR_KERNEL(Gemm, void(const TileProduct& product))

}  // namespace mxdgl::cpu
