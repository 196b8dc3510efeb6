// Rows are sorted by their matrix, and each group is an ordinary product.
#include "kernel/dense/segment_mm.h"

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/dense/cpu/gemm.h"
#include "kernel/message/segments.h"
#include "kernel/structure/cpu/edge_groups.h"

namespace mxdgl::cpu {
namespace {

// A matrix's gradient is summed in pieces of this many rows, so that threads do not change it.
constexpr int64_t kPieceRows = 32 * kTileRows;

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
  bool are_in_order() const { return segments_; }
  int64_t row(int64_t entry) const { return segments_ ? entry : sorted_.positions[entry]; }

 private:
  const int64_t* segments_ = nullptr;
  EdgeGroups sorted_;
};

// Whether Gemm can use rows of this width where they lie, as its second factor or its result.
template <class T>
bool IsReady(int64_t width) {
  return std::is_same_v<T, Accumulator<T>> && width * sizeof(T) % kCacheLine == 0;
}

template <class Acc>
Matrix<Acc> InPlace(const Array& array, int64_t width, RowSpan rows) {
  return {array.As<Acc>() + rows.begin * width, rows.size(), width, width};
}

// The rows of `entries`, in `tile` if need be. It announces as many of the next as lie below
// `limit`.
template <class T, class Acc>
Matrix<Acc> Gather(const Array& array, const RowGroups& groups, RowSpan entries, int64_t limit,
                   const Tile<Acc>& tile, Gemm<Acc>& gemm) {
  const int64_t width = array.width();
  const bool is_in_place = groups.are_in_order() && IsReady<T>(width);
  const auto row = [&](int64_t entry) { return array.As<T>() + groups.row(entry) * width; };
  for (int64_t i = 0; i < entries.size(); ++i) {
    if (!is_in_place) tile.ReadRow(i, row(entries.begin + i));
    if (entries.end + i < limit) gemm.WillRead(row(entries.end + i), width * sizeof(T));
  }
  return is_in_place ? InPlace<Acc>(array, width, entries) : tile.FirstRows(entries.size());
}

// out[row] = a[row] @ its matrix of b, or of b transposed.
template <class T>
void MultiplyRows(const Array& a, const Array& b, bool is_transposed, const RowGroups& groups,
                  const Array& out) {
  using Acc = Accumulator<T>;
  const int64_t depth = a.width(), width = out.width();
  const int64_t* offsets = groups.offsets();
  const bool reads_in_place = !is_transposed && IsReady<T>(width);
  const bool writes_in_place = groups.are_in_order() && IsReady<T>(width);
  // A task copies each matrix that it uses, so it should have many rows for each.
  const int64_t grain = std::max({kTileRows, kMultiplicationsPerTask / (1 + depth * width),
                                  std::min<int64_t>(256, a.rows() / NumThreads())});
  ParallelFor(a.rows(), grain, [&](int64_t begin, int64_t end) {
    const int64_t max_rows = std::min(kTileRows, end - begin);
    const Tile<Acc> lhs(max_rows, depth), rhs(reads_in_place ? 0 : depth, width),
        result(writes_in_place ? 0 : max_rows, width);
    for (Gemm<Acc> gemm; begin < end;) {
      const int64_t group = std::upper_bound(offsets, offsets + b.rows(), begin) - offsets - 1;
      const Matrix<T> matrix = {b.As<T>() + group * depth * width, b.shape[1], b.shape[2],
                                b.shape[2]};
      if (!reads_in_place) rhs.Read(is_transposed ? matrix.Transposed() : matrix, 0, depth);
      const Matrix<Acc> factor = reads_in_place
                                     ? InPlace<Acc>(b, width, {group * depth, (group + 1) * depth})
                                     : rhs.FirstRows(depth);
      for (const int64_t stop = std::min(end, offsets[group + 1]); begin < stop;) {
        const RowSpan entries = {begin, std::min(begin + kTileRows, stop)};
        gemm(
            Gather<T>(a, groups, entries, end, lhs, gemm), factor,
            writes_in_place ? InPlace<Acc>(out, width, entries) : result.FirstRows(entries.size()));
        for (int64_t i = 0; !writes_in_place && i < entries.size(); ++i)
          result.WriteRow(i, out.As<T>() + groups.row(begin + i) * width);
        begin = entries.end;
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
    const Tile<Acc> lhs(kTileRows, height), rhs(kTileRows, width), sum(height, width);
    for (Gemm<Acc> gemm; i < last; ++i) {
      const Piece& piece = pieces[i];
      const bool is_in_place = piece.slot < 0 && IsReady<T>(width);
      const Matrix<Acc> result =
          is_in_place ? InPlace<Acc>(out, width, {piece.group * height, (piece.group + 1) * height})
                      : sum.FirstRows(height);
      for (int64_t begin = piece.begin; begin < piece.end; begin += kTileRows) {
        const RowSpan entries = {begin, std::min(begin + kTileRows, piece.end)};
        gemm(Gather<T>(a, groups, entries, a.rows(), lhs, gemm).Transposed(),
             Gather<T>(g, groups, entries, a.rows(), rhs, gemm), result, begin > piece.begin);
      }
      for (int64_t row = 0; !is_in_place && row < height; ++row) {
        if (piece.slot < 0) {
          sum.WriteRow(row, out.As<T>() + piece.group * size + row * width);
        } else {
          sum.WriteRow(row, &slots[piece.slot * size + row * width]);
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

void SegmentMm(const Array& a, const Array& b, const Array& groups, Grouping grouping,
               const Array& out) {
  const RowGroups rows(a, b, groups, grouping);
  if (out.size() == 0 || a.size() == 0) return Clear(out);
  DispatchFloat(a.dtype, [&](auto type) { MultiplyRows<decltype(type)>(a, b, false, rows, out); });
}

void SegmentMmGradient(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                       const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  const RowGroups rows(a, b, groups, grouping);
  DispatchFloat(a.dtype, [&](auto type) {
    if (a_grad) MultiplyRows<decltype(type)>(out_grad, b, true, rows, *a_grad);
    if (b_grad) SumOuterProducts<decltype(type)>(a, out_grad, rows, *b_grad);
  });
}

const OnCpu kSegmentMm(mxdgl::SegmentMm, SegmentMm);
const OnCpu kSegmentMmGradient(mxdgl::SegmentMmGradient, SegmentMmGradient);

}  // namespace
}  // namespace mxdgl::cpu
