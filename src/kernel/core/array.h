// Views of the arrays that kernels read and write. They own no memory. Errors quote `name`.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "kernel/core/dtype.h"
#include "kernel/core/portable.h"
#include "kernel/core/prepared.h"
#include "kernel/core/shape.h"

namespace mxdgl {

// A dense row-major array of at least one axis.
struct Array {
  std::string name;
  void* data = nullptr;
  DType dtype = DType::kFloat32;
  Shape shape = {0};
  std::shared_ptr<Prepared> prepared = nullptr;  // Only for a vector that is kept.

  int64_t rows() const { return shape[0]; }
  int64_t width() const { return RowWidth(shape); }
  int64_t size() const { return rows() * width(); }
  int64_t bytes() const { return size() * SizeOf(dtype); }

  Array Reshaped(const Shape& other) const { return {name, data, dtype, other}; }

  Array FirstRows(int64_t count) const {
    Array first = *this;
    first.shape[0] = count;
    return first;
  }

  template <class T>
  T* As() const {
    return static_cast<T*>(data);
  }
};

// A graph. A row is a destination and a column is a source. Integer values are edge ids. Float
// values are weights, and an edge's id is then its position, which is its index in `indices`.
//
// `indptr` has num_rows + 1 entries. Nothing else is assumed: kernels check what they read.
// `indices` and `values` are null if there are no edges, or if the graph stands for segments.
struct Csr {
  std::string name;
  int64_t num_rows = 0;
  int64_t num_cols = 0;
  int64_t num_edges = 0;
  const int64_t* indptr = nullptr;
  const int64_t* indices = nullptr;
  const void* values = nullptr;
  DType dtype = DType::kInt64;
  // Optional, for a block: the parent graph's degrees of its rows, and then of its columns.
  const int64_t* parent_degrees = nullptr;
  // Copies share it, so one whose structure or ids differ needs a new one.
  std::shared_ptr<Prepared> prepared = std::make_shared<Prepared>();

  bool has_weights() const { return IsFloat(dtype); }

  // The same structure, with each edge's position as its id. It has no values to read.
  Csr ByPosition() const {
    return {name,    num_rows, num_cols,        num_edges, indptr,
            indices, nullptr,  DType::kFloat32, nullptr,   prepared};
  }
};

// A half-open range of edge positions.
struct RowSpan {
  int64_t begin;
  int64_t end;

  MXDGL_HOST_DEVICE int64_t size() const { return end - begin; }
};

struct CsrBuffers {
  int64_t* indptr;
  int64_t* indices;
  void* values;
};

// Allocates an output graph once the kernel knows how many edges it has.
using CsrAllocator = std::function<CsrBuffers(int64_t num_edges)>;

}  // namespace mxdgl
