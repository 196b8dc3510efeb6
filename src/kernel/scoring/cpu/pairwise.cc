#include "kernel/scoring/pairwise.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/dense/segment_mm.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlockRows = 128;
constexpr int64_t kStepsPerTask = 16 * kGrain;
constexpr int64_t kFewRows = 16;

// When b has few rows, padding costs more than wider vectors gain.
template <class T>
Isa IsaFor(const Shape& b) {
  const Isa isa = CurrentIsa();
  const auto pads = [&](Isa x) { return b[2] * sizeof(T) % (2 * VectorBytes(x)); };
  return b[1] < kFewRows && isa == Isa::kAvx512 && pads(isa) && !pads(Isa::kAvx2) ? Isa::kAvx2
                                                                                  : isa;
}

// Chunks of rows as the vector code wants them: in the accumulator's type, as two halves of whole
// vectors. That is the array itself, or else a copy that is padded with zeros.
template <class T>
class Halves {
 public:
  using Acc = Accumulator<T>;

  // With a null `array`, this is only an uninitialised buffer.
  Halves(const Array* array, const Shape& shape, Isa isa)
      : chunk_rows_(shape[1]),
        num_rows_(shape[0] * shape[1]),
        width_(shape[2]),
        cut_(DivideUp(width_, 2)),
        half_(RoundUp(cut_, VectorBytes(isa) / sizeof(Acc))),
        array_(array ? array->As<T>() : nullptr),
        is_in_place_(array && std::is_same_v<T, Acc> && width_ == 2 * half_),
        copy_(is_in_place_ ? 0 : num_rows_ * 2 * half_) {}

  int64_t half() const { return half_; }

  Acc* Row(int64_t chunk, int64_t row = 0) const {
    return (is_in_place_ ? reinterpret_cast<Acc*>(array_) : copy_.data()) +
           (chunk * chunk_rows_ + row) * 2 * half_;
  }

  void Read() const {
    ForEachHalf([&](const T* stored, int64_t count, Acc* copy) {
      CopyConverted(stored, count, copy);
      std::fill(copy + count, copy + half_, 0);
    });
  }

  void Write() const {
    ForEachHalf(
        [](T* stored, int64_t count, const Acc* copy) { CopyConverted(copy, count, stored); });
  }

 private:
  template <class Visit>
  void ForEachHalf(Visit visit) const {
    if (is_in_place_ || !array_) return;
    ParallelFor(num_rows_, 4 * kGrain / width_, [&](int64_t row, int64_t end) {
      for (; row < end; ++row) {
        visit(array_ + row * width_, cut_, Row(0, row));
        visit(array_ + row * width_ + cut_, width_ - cut_, Row(0, row) + half_);
      }
    });
  }

  const int64_t chunk_rows_, num_rows_, width_, cut_, half_;
  T* const array_;
  const bool is_in_place_;
  const Buffer<Acc> copy_;
};

template <class T>
void Forward(const Array& a, const Array& b, Metric metric, const Array& out) {
  using Acc = Accumulator<T>;
  const Isa isa = IsaFor<Acc>(b.shape);
  const Halves<T> lhs(&a, a.shape, isa), rhs(&b, b.shape, isa);
  lhs.Read(), rhs.Read();
  const int64_t height = out.shape[1], width = out.shape[2];
  const int64_t down = DivideUp(height, kBlockRows), across = DivideUp(width, kBlockRows);
  const int64_t block_size = std::min(height, kBlockRows) * std::min(width, kBlockRows);
  ParallelFor(out.rows() * across * down, kStepsPerTask / (block_size * a.shape[2]),
              [&](int64_t block, int64_t end) {
                for (const Buffer<Acc> sums(block_size); block < end; ++block) {
                  const int64_t chunk = block / down / across, top = block % down * kBlockRows,
                                left = block / down % across * kBlockRows;
                  const int64_t rows = std::min(kBlockRows, height - top),
                                columns = std::min(kBlockRows, width - left);
                  vector::PairwiseTile.On(isa)(
                      {AccumulatorOf(out.dtype), metric, lhs.Row(chunk, top), rhs.Row(chunk, left),
                       rows, columns, lhs.half()},
                      sums.data());
                  for (int64_t i = 0; metric == Metric::kL2 && i < rows * columns; ++i)
                    sums[i] = std::sqrt(sums[i]);
                  for (int64_t i = 0; i < rows; ++i) {
                    CopyConverted(&sums[i * columns], columns,
                                  out.As<T>() + (chunk * height + top + i) * width + left);
                  }
                }
              });
}

// A task owns some columns of a chunk, so no sum crosses threads.
template <class T>
void Backward(const Array& a, const Array& b, Metric metric, const Array& out,
              const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  using Acc = Accumulator<T>;
  const Isa isa = IsaFor<Acc>(b.shape);
  const Halves<T> lhs(&a, a.shape, isa), lhs_grad(a_grad, a.shape, isa);
  const Halves<T> rhs(&b, b.shape, isa), rhs_grad(b_grad, b.shape, isa);
  lhs.Read(), rhs.Read();
  const bool is_direct = std::is_same_v<T, Acc> && metric != Metric::kL2;
  const Buffer<Acc> computed(is_direct ? 0 : out.size());
  ParallelFor(computed.size(), 2 * kGrain, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const Acc divisor = metric == Metric::kL2 ? Widen(out.As<T>()[i]) : 1;
      computed[i] = divisor == 0 ? 0 : Widen(out_grad.As<T>()[i]) / divisor;
    }
  });
  const Acc* weights = is_direct ? out_grad.As<Acc>() : computed.data();

  const int64_t lanes = VectorBytes(isa) / sizeof(Acc), tiles = lhs.half() / lanes;
  ParallelFor(out.rows() * tiles, kStepsPerTask / (8 * lanes * out.width()),
              [&](int64_t tile, int64_t end) {
                while (tile < end) {
                  const int64_t chunk = tile / tiles, first = tile % tiles,
                                count = std::min(tiles - first, end - tile);
                  vector::DifferentiatePairs.On(isa)(
                      {AccumulatorOf(out.dtype), metric, lhs.Row(chunk), rhs.Row(chunk),
                       out.shape[1], out.shape[2], lhs.half()},
                      {weights + chunk * out.width(), lhs_grad.Row(chunk), rhs_grad.Row(chunk),
                       first * lanes, (first + count) * lanes});
                  tile += count;
                }
              });
  lhs_grad.Write(), rhs_grad.Write();
}

// Dot products with several rows are matrix products. With b as the matrices, Pairwise is the input
// gradient of SegmentMm, and the gradient of a is SegmentMm itself.
bool IsProduct(Metric metric, const Array& b) {
  return metric == Metric::kDot && b.shape[1] > 1 && b.size() > 0;
}

Array RowsOf(const Array& chunks) {
  return chunks.Reshaped({chunks.rows() * chunks.shape[1], chunks.shape[2]});
}

Array LengthsOf(const Array& chunks) {
  const std::vector<int64_t> lengths(chunks.rows(), chunks.shape[1]);
  return {"the chunks", Upload(lengths), DType::kInt64, {chunks.rows()}};
}

void Pairwise(const Array& a, const Array& b, Metric metric, const Array& out) {
  if (a.size() == 0 || b.size() == 0) return Clear(out);
  if (IsProduct(metric, b)) {
    const Array products = RowsOf(out);
    return SegmentMmGradient(products, b, LengthsOf(a), Grouping::kLengths, RowsOf(a), &products,
                             nullptr);
  }
  DispatchFloat(out.dtype, [&](auto type) { Forward<decltype(type)>(a, b, metric, out); });
}

void PairwiseGradient(const Array& a, const Array& b, Metric metric, const Array& out,
                      const Array& out_grad, const Array* a_grad, const Array* b_grad) {
  if (IsProduct(metric, b)) {
    const Array weights = RowsOf(out_grad), lengths = LengthsOf(a);
    if (a_grad)
      SegmentMm(weights, b, lengths, Grouping::kLengths, a_grad->Reshaped(RowsOf(a).shape));
    if (b_grad)
      SegmentMmGradient(weights, b, lengths, Grouping::kLengths, RowsOf(a), nullptr, b_grad);
    return;
  }
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(a, b, metric, out, out_grad, a_grad, b_grad);
  });
}

const OnCpu kPairwise(mxdgl::Pairwise, Pairwise);
const OnCpu kPairwiseGradient(mxdgl::PairwiseGradient, PairwiseGradient);

}  // namespace
}  // namespace mxdgl::cpu
