// Rows are sorted by their matrix, and a block computes one tile of one group's product, from
// slices of both operands in shared memory. Filling those also gathers rows, widens float16,
// transposes and pads.
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/dense/segment_mm.h"
#include "kernel/message/segments.h"

namespace mxdgl::cuda {
namespace {

constexpr int kTile = 64, kSlice = 16;
constexpr int kThreadRows = 8, kThreadColumns = 4;
constexpr int kThreadsAcross = kTile / kThreadColumns;
static_assert(kThreadsAcross * (kTile / kThreadRows) == kBlockThreads);

// A matrix's gradient is summed in pieces of this many rows, so that a large group fills the GPU.
constexpr int64_t kPieceRows = 1024;

// A matrix in place. Its rows may be listed, and its two indices may be swapped.
template <class T>
struct Matrix {
  __device__ T& At(int64_t i, int64_t j) const {
    const int64_t row = is_transposed ? j : i;
    return data[(rows ? rows[first_row + row] : first_row + row) * width + (is_transposed ? i : j)];
  }

  T* data;
  int64_t width;
  int64_t first_row;
  const uint32_t* rows;
  bool is_transposed;
};

// slice[k][i] = matrix(first + i, done + k), or 0 outside. Threads run along memory.
template <class T, class Acc>
__device__ void LoadSlice(const Matrix<T>& matrix, RowSpan span, RowSpan depth,
                          Acc (&slice)[kSlice][kTile + 1]) {
  for (int n = threadIdx.x; n < kSlice * kTile; n += kBlockThreads) {
    const int i = matrix.is_transposed ? n % kTile : n / kSlice;
    const int k = matrix.is_transposed ? n / kTile : n % kSlice;
    const bool is_inside = i < span.size() && k < depth.size();
    slice[k][i] = is_inside ? Widen(matrix.At(span.begin + i, depth.begin + k)) : 0;
  }
}

// c(i, j) = the sum over k of a(i, k) * b(j, k), for one tile. The whole block must call it.
template <class T, class Out>
__device__ void MultiplyTile(const Matrix<T>& a, const Matrix<T>& b, int64_t depth, RowSpan rows,
                             RowSpan columns, const Matrix<Out>& c) {
  using Acc = Accumulator<T>;
  // The extra column spreads a slice's rows over the banks.
  __shared__ Acc a_slice[kSlice][kTile + 1], b_slice[kSlice][kTile + 1];
  const int row = threadIdx.x / kThreadsAcross * kThreadRows, column = threadIdx.x % kThreadsAcross;
  Acc sums[kThreadRows][kThreadColumns] = {};
  for (int64_t done = 0; done < depth; done += kSlice) {
    LoadSlice(a, rows, {done, depth}, a_slice);
    LoadSlice(b, columns, {done, depth}, b_slice);
    __syncthreads();
    for (int k = 0; k < kSlice; ++k) {
      for (int i = 0; i < kThreadRows; ++i) {
        for (int j = 0; j < kThreadColumns; ++j) {
          sums[i][j] += a_slice[k][row + i] * b_slice[k][column + j * kThreadsAcross];
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kThreadRows; ++i) {
#pragma unroll
    for (int j = 0; j < kThreadColumns; ++j) {
      const int64_t y = rows.begin + row + i, x = columns.begin + column + j * kThreadsAcross;
      if (y < rows.end && x < columns.end) c.At(y, x) = Narrow<Out>(sums[i][j]);
    }
  }
}

__device__ RowSpan TileOf(int64_t index, int64_t size) {
  return {index * kTile, Min((index + 1) * kTile, size)};
}

// The groups' rows, cut into pieces.
struct Pieces {
  struct Piece {
    int64_t group;
    RowSpan entries;
  };

  // Empty past the last piece.
  __device__ Piece operator[](int64_t i) const {
    const int64_t group = GroupOf(first_piece, num_groups, i);
    const int64_t begin = groups.offsets[group] + (i - first_piece[group]) * size;
    return {group, {begin, Max(begin, Min(begin + size, groups.offsets[group + 1]))}};
  }

  IndexGroups groups;
  int64_t num_groups;
  int64_t size;
  const int64_t* first_piece;
  int64_t most;  // Known without waiting for the GPU.
};

Pieces Cut(const IndexGroups& groups, int64_t num_groups, int64_t num_rows, int64_t size) {
  const int64_t* first_piece = OffsetsOf(num_groups, [=] __device__(int64_t group) -> int64_t {
    return DivideUp(groups.offsets[group + 1] - groups.offsets[group], size);
  });
  return {groups, num_groups, size, first_piece, num_rows / size + Min(num_groups, num_rows)};
}

IndexGroups GroupRows(const Array& a, const Array& b, const Array& groups, Grouping grouping) {
  if (grouping == Grouping::kLengths) return {SegmentOffsets(groups, a), nullptr};
  const int64_t* ids = ReadIdsBelow(groups, a.rows(), b.rows());
  uint32_t* keys = Scratch<uint32_t>(a.rows());
  ForEach(a.rows(), [=] __device__(int64_t i) { keys[i] = static_cast<uint32_t>(ids[i]); });
  return GroupIndices(keys, a.rows(), b.rows());
}

// out[i] = a[i] @ its matrix, or that matrix's transpose.
template <class T>
void MultiplyRows(const Array& a, const Array& b, bool transposes, const IndexGroups& groups,
                  const Array& out) {
  const Pieces pieces = Cut(groups, b.rows(), a.rows(), kTile);
  const int64_t depth = a.width(), width = out.width(), tiles = DivideUp(width, kTile);
  const int64_t b_height = b.shape[1], b_width = b.shape[2];
  T *lhs = a.As<T>(), *rhs = b.As<T>(), *result = out.As<T>();
  ForEachBlock(pieces.most * tiles, [=] __device__(int64_t block) {
    const Pieces::Piece piece = pieces[block / tiles];
    if (piece.entries.size() == 0) return;
    MultiplyTile<T, T>({lhs, depth, 0, pieces.groups.indices, false},
                       {rhs, b_width, piece.group * b_height, nullptr, !transposes}, depth,
                       piece.entries, TileOf(block % tiles, width),
                       {result, width, 0, pieces.groups.indices, false});
  });
}

// out[group] = the sum over its rows i of outer(a[i], c[i]).
template <class T>
void SumOuterProducts(const Array& a, const Array& c, const IndexGroups& groups, const Array& out) {
  using Acc = Accumulator<T>;
  const Pieces pieces = Cut(groups, out.rows(), a.rows(), kPieceRows);
  const int64_t height = a.width(), width = c.width(), size = height * width;
  const int64_t across = DivideUp(width, kTile), tiles = DivideUp(height, kTile) * across;
  T *lhs = a.As<T>(), *rhs = c.As<T>(), *result = out.As<T>();
  Acc* parts = Scratch<Acc>(pieces.most * size);
  ForEachBlock(pieces.most * tiles, [=] __device__(int64_t block) {
    const int64_t index = block / tiles, tile = block % tiles;
    const RowSpan entries = pieces[index].entries;
    if (entries.size() == 0) return;
    MultiplyTile<T, Acc>({lhs, height, entries.begin, pieces.groups.indices, true},
                         {rhs, width, entries.begin, pieces.groups.indices, true}, entries.size(),
                         TileOf(tile / across, height), TileOf(tile % across, width),
                         {parts, width, index * height, nullptr, false});
  });
  ForEach(out.size(), [=] __device__(int64_t i) {
    const int64_t* span = pieces.first_piece + i / size;
    Acc sum = 0;
    for (int64_t piece = span[0]; piece < span[1]; ++piece) sum += parts[piece * size + i % size];
    result[i] = Narrow<T>(sum);
  });
}

void SegmentMm(const Array& a, const Array& b, const Array& groups, Grouping grouping,
               const Array& out) {
  const ScratchScope scope;
  const IndexGroups rows = GroupRows(a, b, groups, grouping);
  DispatchFloat(a.dtype, [&](auto type) { MultiplyRows<decltype(type)>(a, b, false, rows, out); });
}

void SegmentMmGradient(const Array& a, const Array& b, const Array& groups, Grouping grouping,
                       const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  const ScratchScope scope;
  const IndexGroups rows = GroupRows(a, b, groups, grouping);
  DispatchFloat(a.dtype, [&](auto type) {
    if (a_grad) MultiplyRows<decltype(type)>(out_grad, b, true, rows, *a_grad);
    if (b_grad) SumOuterProducts<decltype(type)>(a, out_grad, rows, *b_grad);
  });
}

const OnCuda kSegmentMm(mxdgl::SegmentMm, SegmentMm);
const OnCuda kSegmentMmGradient(mxdgl::SegmentMmGradient, SegmentMmGradient);

}  // namespace
}  // namespace mxdgl::cuda
