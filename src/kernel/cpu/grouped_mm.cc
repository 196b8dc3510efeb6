// Rows are sorted by their matrix, and each group is an ordinary product. Blocks of both operands
// are first copied into the layout that the vector code wants. That one copy also gathers rows,
// widens float16, transposes and pads, so the inner loop has no special cases.
#include "kernel/grouped_mm.h"

#include <algorithm>
#include <vector>

#include "kernel/cpu/edge_groups.h"
#include "kernel/cpu/ids.h"
#include "kernel/cpu/isa.h"
#include "kernel/cpu/threads.h"
#include "kernel/segments.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlockRows = 16 * kProductRows;
// A matrix's gradient is summed in pieces of this many rows, so that threads do not change it.
constexpr int64_t kPieceRows = 32 * kBlockRows;
constexpr int64_t kMultiplicationsPerTask = 1 << 21;

// Group i is rows row(offsets()[i]) ... row(offsets()[i + 1] - 1).
class RowGroups {
 public:
  RowGroups(const Array& a, const Array& b, const Array& groups, Grouping grouping) {
    if (grouping == Grouping::kLengths) {
      segments_ = SegmentOffsets(groups, a);
      return;
    }
    sorted_ = GroupIndices(ReadIdsBelow(groups, a.rows(), b.rows()), b.rows());
  }

  const int64_t* offsets() const { return segments_ ? segments_ : sorted_.offsets.data(); }
  int64_t row(int64_t entry) const { return segments_ ? entry : sorted_.positions[entry]; }

 private:
  const int64_t* segments_ = nullptr;
  EdgeGroups sorted_;
};

// One thread's blocks, for c = a @ b with c of up to `max_rows` x `width`.
template <class T>
class Blocks {
 public:
  using Acc = Accumulator<T>;

  Blocks(DType dtype, int64_t max_rows, int64_t max_depth, int64_t width)
      : dtype_(dtype),
        width_(width),
        panel_width_(kernels_.panel_bytes / sizeof(Acc)),
        c_stride_(RoundUp(width, panel_width_)),
        a_(RoundUp(max_rows, kProductRows) * (max_depth + 1)),
        b_(max_depth * c_stride_),
        c_(RoundUp(max_rows, kProductRows) * c_stride_) {}

  // Makes entries [begin, begin + count) of `array` the rows of a, or its columns.
  void GatherA(const Array& array, const RowGroups& groups, int64_t begin, int64_t count) {
    const int64_t width = array.width();
    for (int64_t i = 0; i < count; ++i) {
      CopyConverted(Row(array, groups, begin, i, count), width, &a_[i * width]);
    }
  }

  void GatherB(const Array& array, const RowGroups& groups, int64_t begin, int64_t count) {
    for (int64_t k = 0; k < count; ++k) SetRowOfB(k, count, Row(array, groups, begin, k, count));
  }

  void SetB(const T* matrix, int64_t depth, bool is_transposed) {
    if (is_transposed) return SetColumnsOfB(matrix, depth);
    for (int64_t k = 0; k < depth; ++k) SetRowOfB(k, depth, matrix + k * width_);
  }

  // Padding holds leftovers, and reaches only the padding of c.
  void Multiply(int64_t rows, int64_t depth, bool a_is_transposed, bool overwrites) {
    kernels_.multiply({dtype_, a_.data(), a_is_transposed ? 1 : depth, a_is_transposed ? rows : 1,
                       b_.data(), c_.data(), RoundUp(rows, kProductRows), depth,
                       c_stride_ / panel_width_, overwrites});
  }

  template <class To>
  void CopyRowOfC(int64_t row, To* to) const {
    CopyConverted(&c_[row * c_stride_], width_, to);
  }

 private:
  static const T* Row(const Array& array, const RowGroups& groups, int64_t begin, int64_t i,
                      int64_t count) {
    constexpr int64_t kRowsAhead = 4;
    const int64_t width = array.shape[1];
    const T* ahead =
        array.As<T>() + groups.row(begin + std::min(i + kRowsAhead, count - 1)) * width;
    Prefetch(ahead, width * sizeof(T));
    return array.As<T>() + groups.row(begin + i) * width;
  }

  void SetRowOfB(int64_t k, int64_t depth, const T* row) {
    for (int64_t column = 0; column < width_; column += panel_width_) {
      CopyConverted(row + column, std::min(panel_width_, width_ - column),
                    &b_[column * depth + k * panel_width_]);
    }
  }

  // Four columns at a time, so that each visit to a row of the panel is one store.
  void SetColumnsOfB(const T* columns, int64_t depth) {
    constexpr int kColumns = 4;
    for (int64_t first = 0; first < width_; first += kColumns) {
      const T* from[kColumns];
      for (int i = 0; i < kColumns; ++i)
        from[i] = columns + std::min(first + i, width_ - 1) * depth;
      Acc* to = &b_[first / panel_width_ * panel_width_ * depth + first % panel_width_];
      for (int64_t k = 0; k < depth; ++k, to += panel_width_) {
        const Acc row[] = {Widen(from[0][k]), Widen(from[1][k]), Widen(from[2][k]),
                           Widen(from[3][k])};
        std::copy_n(row, kColumns, to);
      }
    }
  }

  const VectorKernels& kernels_ = *CurrentIsa().kernels;
  const DType dtype_;
  const int64_t width_;
  const int64_t panel_width_;
  const int64_t c_stride_;
  std::vector<Acc> a_;
  std::vector<Acc> b_;
  std::vector<Acc> c_;
};

// out[row] = a[row] @ its matrix of b, or of b transposed.
template <class T>
void MultiplyRows(const Array& a, const Array& b, bool is_transposed, const RowGroups& groups,
                  const Array& out) {
  const int64_t depth = a.width(), width = out.width();
  const int64_t* offsets = groups.offsets();
  const int64_t grain = std::max(kBlockRows, kMultiplicationsPerTask / (1 + depth * width));
  ParallelFor(a.rows(), grain, [&](int64_t begin, int64_t end) {
    Blocks<T> blocks(a.dtype, std::min(kBlockRows, end - begin), depth, width);
    while (begin < end) {
      const int64_t group = std::upper_bound(offsets, offsets + b.rows(), begin) - offsets - 1;
      blocks.SetB(b.As<T>() + group * depth * width, depth, is_transposed);
      for (const int64_t stop = std::min(end, offsets[group + 1]); begin < stop;) {
        const int64_t count = std::min(kBlockRows, stop - begin);
        blocks.GatherA(a, groups, begin, count);
        blocks.Multiply(count, depth, /*a_is_transposed=*/false, /*overwrites=*/true);
        for (int64_t i = 0; i < count; ++i, ++begin) {
          blocks.CopyRowOfC(i, out.As<T>() + groups.row(begin) * width);
        }
      }
    }
  });
}

// out[group] = the sum over its rows of the outer product of a[row] and g[row].
template <class T>
void SumOuterProducts(const Array& a, const Array& g, const RowGroups& groups, const Array& out) {
  using Acc = Accumulator<T>;
  const int64_t height = a.width(), width = g.width(), size = height * width;
  const int64_t* offsets = groups.offsets();

  // A group of one piece is written in place. The pieces of a longer one get slots.
  struct Piece {
    int64_t group, begin, end, slot;
  };
  std::vector<Piece> pieces;
  std::vector<int64_t> first_slot = {0};
  for (int64_t group = 0; group < out.rows(); ++group) {
    int64_t slot = first_slot.back();
    const int64_t end = offsets[group + 1];
    const bool is_long = end - offsets[group] > kPieceRows;
    for (int64_t begin = offsets[group]; begin < end; begin += kPieceRows) {
      pieces.push_back({group, begin, std::min(begin + kPieceRows, end), is_long ? slot++ : -1});
    }
    first_slot.push_back(slot);
  }

  const Buffer<Acc> slots(first_slot.back() * size);
  const int64_t mean_work = 1 + a.rows() / std::max<int64_t>(pieces.size(), 1) * size;
  ParallelFor(pieces.size(), kMultiplicationsPerTask / mean_work, [&](int64_t i, int64_t last) {
    for (Blocks<T> blocks(a.dtype, height, kBlockRows, width); i < last; ++i) {
      const Piece& piece = pieces[i];
      for (int64_t begin = piece.begin; begin < piece.end; begin += kBlockRows) {
        const int64_t count = std::min(kBlockRows, piece.end - begin);
        blocks.GatherA(a, groups, begin, count);
        blocks.GatherB(g, groups, begin, count);
        blocks.Multiply(height, count, /*a_is_transposed=*/true, begin == piece.begin);
      }
      for (int64_t row = 0; row < height; ++row) {
        if (piece.slot < 0) {
          blocks.CopyRowOfC(row, out.As<T>() + piece.group * size + row * width);
        } else {
          blocks.CopyRowOfC(row, &slots[piece.slot * size + row * width]);
        }
      }
    }
  });

  ParallelFor(out.rows() * height, kGrain / (1 + width), [&](int64_t row, int64_t end) {
    for (std::vector<Acc> sum(width); row < end; ++row) {
      const int64_t group = row / height;
      const bool is_written =
          offsets[group] < offsets[group + 1] && first_slot[group] == first_slot[group + 1];
      if (is_written) continue;
      std::fill(sum.begin(), sum.end(), 0);
      for (int64_t slot = first_slot[group]; slot < first_slot[group + 1]; ++slot) {
        const Acc* part = &slots[slot * size + row % height * width];
        for (int64_t k = 0; k < width; ++k) sum[k] += part[k];
      }
      CopyConverted(sum.data(), width, out.As<T>() + row * width);
    }
  });
}

void GroupedMm(const Array& a, const Array& b, const Array& groups, Grouping grouping,
               const Array& out) {
  const RowGroups rows(a, b, groups, grouping);
  if (out.size() == 0 || a.size() == 0) return ZeroFill(out.data, out.bytes());
  DispatchFloat(a.dtype, [&](auto type) { MultiplyRows<decltype(type)>(a, b, false, rows, out); });
}

void GroupedMmGradient(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                       const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  const RowGroups rows(a, b, groups, grouping);
  DispatchFloat(a.dtype, [&](auto type) {
    if (a_grad) MultiplyRows<decltype(type)>(out_grad, b, true, rows, *a_grad);
    if (b_grad) SumOuterProducts<decltype(type)>(a, out_grad, rows, *b_grad);
  });
}

const OnCpu kGroupedMm(mxdgl::GroupedMm, GroupedMm);
const OnCpu kGroupedMmGradient(mxdgl::GroupedMmGradient, GroupedMmGradient);

}  // namespace
}  // namespace mxdgl::cpu
