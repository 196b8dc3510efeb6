// The matrix product that all kernels share. It works on tiles, which one thread keeps in its
// cache. So a caller can gather, widen or mask rows as it fills a tile, and add an epilogue as it
// stores one, without another pass over memory.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/dense/cpu/vector/kernels.h"

namespace mxdgl::cpu {

// How many rows of a tall matrix are multiplied at a time.
constexpr int64_t kTileRows = 96;

// The least work for one task. With smaller products, Python is the bottleneck, and a second thread
// would take its core.
constexpr int64_t kMultiplicationsPerTask = 1 << 22;

// A view with any strides.
template <class Acc>
struct Matrix {
  Matrix Transposed() const { return {data, columns, rows, column_stride, row_stride}; }

  Matrix Columns(int64_t first, int64_t count) const {
    return {data + first * column_stride, rows, count, row_stride, column_stride};
  }

  Acc* data;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride = 1;
};

// A matrix in the accumulator's type, whose rows are padded to whole cache lines.
template <class Acc>
class Tile {
 public:
  Tile(int64_t max_rows, int64_t columns)
      : columns_(columns),
        // With an odd number of lines, a column spreads over all the sets of the cache.
        stride_((DivideUp(columns, kLineElements) | 1) * kLineElements),
        values_(max_rows * stride_) {
    // Leftovers in the padding could be subnormal numbers, which are slow.
    for (int64_t i = 0; i < max_rows; ++i) std::fill(Row(i) + columns, Row(i + 1), 0);
  }

  int64_t stride() const { return stride_; }
  Acc* Row(int64_t i) const { return values_.data() + i * stride_; }
  Matrix<Acc> Rows(int64_t first, int64_t count) const {
    return {Row(first), count, columns_, stride_};
  }
  Matrix<Acc> FirstRows(int64_t count) const { return Rows(0, count); }

  template <class T>
  void ReadRow(int64_t i, const T* from) const {
    CopyConverted(from, columns_, Row(i));
  }

  template <class T>
  void WriteRow(int64_t i, T* to) const {
    CopyConverted(Row(i), columns_, to);
  }

  // Fills rows [begin, end) from `from`, which is of any layout.
  template <class T>
  void Read(const Matrix<T>& from, int64_t begin, int64_t end) const {
    if (from.column_stride == 1) {
      for (int64_t i = begin; i < end; ++i) ReadRow(i, from.data + i * from.row_stride);
      return;
    }
    vector::Transpose(kFloatType<std::remove_const_t<T>>, from.data + begin, from.column_stride,
                      end - begin, columns_, Row(begin), stride_);
  }

 private:
  static constexpr int64_t kLineElements = kCacheLine / sizeof(Acc);

  int64_t columns_;
  int64_t stride_;
  Buffer<Acc> values_;
};

// One thread's products. Each also fetches the memory that has been announced since the last.
template <class Acc>
class Gemm {
 public:
  void WillRead(const void* data, int64_t bytes) {
    const int64_t count = DivideUp(bytes, kCacheLine);
    if (upcoming_.size() < static_cast<size_t>(num_upcoming_ + count))
      upcoming_.resize(2 * (num_upcoming_ + count));
    const void** lines = upcoming_.data() + std::exchange(num_upcoming_, num_upcoming_ + count);
    for (int64_t i = 0; i < count; ++i) lines[i] = static_cast<const char*>(data) + i * kCacheLine;
  }

  // c = a @ b, or c += a @ b. The rows of b and c are contiguous, and whole cache lines.
  void operator()(const Matrix<Acc>& a, const Matrix<Acc>& b, const Matrix<Acc>& c,
                  bool accumulates = false) {
    constexpr int64_t kMaxDepth = 512;  // Of a panel that stays in the second-level cache.
    const int64_t passes = std::max<int64_t>(DivideUp(a.columns, kMaxDepth), 1);
    const int64_t lines = num_upcoming_;
    for (int64_t pass = 0; pass < passes; ++pass) {
      const int64_t k = a.columns * pass / passes, depth = a.columns * (pass + 1) / passes - k;
      vector::Gemm({kFloatType<Acc>, a.data + k * a.column_stride, a.row_stride, a.column_stride,
                    b.data + k * b.row_stride, b.row_stride, c.data, c.row_stride, a.rows, depth,
                    b.columns, accumulates || pass > 0, upcoming_.data() + lines * pass / passes,
                    lines / passes});
    }
    Forget();
  }

  void Forget() { num_upcoming_ = 0; }

 private:
  std::vector<const void*> upcoming_;
  int64_t num_upcoming_ = 0;
};

}  // namespace mxdgl::cpu
