// Each pass takes a block of rows at a time. A block's sums are added to its piece's in float64,
// and the pieces follow from the shape.
#include "kernel/dense/batch_norm.h"

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/pieces.h"
#include "kernel/core/cpu/widened.h"
#include "kernel/dense/cpu/epilogue.h"

namespace mxdgl::cpu {
namespace {

template <class T>
class Blocks {
 public:
  using Acc = Accumulator<T>;

  // One block: the rows of the data, and room for as many values.
  struct Block {
    const Acc* data;
    Matrix<Acc> tile;  // One long row.
    int64_t first;     // The index of its first element in the whole array.
    EpilogueRunner<T>& runner;
  };

  explicit Blocks(const Array& data)
      : width(data.width()),
        data_(Widened(data)),
        block_size_(std::clamp<int64_t>(kBlockElements / width, 1, kMaxBlockRows) * width),
        num_pieces_(CountPieces(data.size(), 8 * kGrain)) {}

  // Calls visit(block, piece).
  template <class Visit>
  void ForEach(Visit visit) const {
    RunTasks(num_pieces_, [&](int64_t piece) {
      const auto start = [&](int64_t i) { return data_.rows() * i / num_pieces_ * width; };
      const Buffer<Acc> room(block_size_);
      EpilogueRunner<T> runner;
      for (int64_t first = start(piece), end = start(piece + 1); first < end;
           first += block_size_) {
        const int64_t size = std::min(block_size_, end - first);
        visit(Block{data_.As<Acc>() + first, {room.data(), 1, size, size}, first, runner}, piece);
      }
    });
  }

  // Returns `count` rows of sums, to which add(block, sums) adds a block's terms.
  template <class Add>
  std::vector<double> Sum(int64_t count, Add add) const {
    const int64_t size = count * width;
    std::vector<double> sums(num_pieces_ * size);
    ForEach([&](const Block& block, int64_t piece) {
      std::vector<Acc> own(size);
      add(block, own.data());
      for (int64_t k = 0; k < size; ++k) sums[piece * size + k] += own[k];
    });
    for (int64_t i = size; i < num_pieces_ * size; ++i) sums[i % size] += sums[i];
    return sums;
  }

  // Calls visit(element, column) for each element of a block.
  template <class Visit>
  void ForEachElement(const Block& block, Visit visit) const {
    for (int64_t row = 0, size = block.tile.columns, columns = width; row < size; row += columns) {
#pragma omp simd
      for (int64_t k = 0; k < columns; ++k) visit(row + k, k);
    }
  }

  const int64_t width;

 private:
  static constexpr int64_t kBlockElements = 4096, kMaxBlockRows = 256;

  const Array data_;
  const int64_t block_size_;
  const int64_t num_pieces_;
};

template <class T>
void Forward(const Normalization& in, const Array& out, const Array& saved) {
  using Acc = Accumulator<T>;
  const Blocks<T> blocks(in.data);
  const ColumnStatistics<Acc> statistics(in, saved);
  const Acc *mean = statistics.mean, *inv_std = statistics.inv_std;
  if (in.mode.is_training()) {
    const auto rows = static_cast<double>(in.data.rows());
    const auto sums = blocks.Sum(1, [&](const auto& block, Acc* sum) {
      blocks.ForEachElement(block, [=, x = block.data](int64_t i, int64_t k) { sum[k] += x[i]; });
    });
    for (int64_t k = 0; k < blocks.width; ++k)
      statistics.mean[k] = static_cast<Acc>(sums[k] / rows);
    const auto squares = blocks.Sum(1, [&](const auto& block, Acc* sum) {
      blocks.ForEachElement(block, [=, x = block.data](int64_t i, int64_t k) {
        sum[k] += (x[i] - mean[k]) * (x[i] - mean[k]);
      });
    });
    for (int64_t k = 0; k < blocks.width; ++k)
      statistics.UseBatchStatistics(k, mean[k], squares[k] / rows);
  } else {
    for (int64_t k = 0; k < blocks.width; ++k) statistics.UseRunningStatistics(k);
  }

  const Acc *gamma = Widened(in.gamma).As<Acc>(), *beta = Widened(in.beta).As<Acc>();
  blocks.ForEach([&](const auto& block, int64_t) {
    blocks.ForEachElement(block, [=, x = block.data, y = block.tile.data](int64_t i, int64_t k) {
      y[i] = (x[i] - mean[k]) * inv_std[k] * gamma[k] + beta[k];
    });
    block.runner.Write(block.tile, in.epilogue, out, block.first);
  });
}

// With n the normalised data and g the gradient before the epilogue, the data's gradient in
// training is gamma * inv_std * (g - mean(g) - n * mean(g * n)).
template <class T>
void Backward(const Normalization& in, const Array& out, const Array& saved, const Array& out_grad,
              const NormalizationGradients& gradients) {
  using Acc = Accumulator<T>;
  const Blocks<T> blocks(in.data);
  const int64_t width = blocks.width;
  const Acc *mean = saved.As<Acc>(), *inv_std = mean + width;
  const auto sums = blocks.Sum(2, [&](const auto& block, Acc* sum) {
    block.runner.ReadGradient(out, in.epilogue, out_grad, block.first, block.tile);
    blocks.ForEachElement(block, [=, x = block.data, g = block.tile.data](int64_t i, int64_t k) {
      sum[k] += g[i];
      sum[width + k] += g[i] * (x[i] - mean[k]);
    });
  });

  const Buffer<Acc> terms(3 * width);
  Acc *scale = terms.data(), *offset = scale + width, *slope = offset + width;
  const double share = in.mode.is_training() ? 1.0 / in.data.rows() : 0;
  for (int64_t k = 0; k < width; ++k) {
    const double gamma_grad = sums[width + k] * inv_std[k];
    if (gradients.gamma) gradients.gamma->As<T>()[k] = Narrow<T>(gamma_grad);
    if (gradients.beta) gradients.beta->As<T>()[k] = Narrow<T>(sums[k]);
    scale[k] = Widen(in.gamma.As<T>()[k]) * inv_std[k];
    offset[k] = static_cast<Acc>(sums[k] * share);
    slope[k] = static_cast<Acc>(gamma_grad * inv_std[k] * share);
  }
  if (!gradients.data) return;
  blocks.ForEach([&](const auto& block, int64_t) {
    block.runner.ReadGradient(out, in.epilogue, out_grad, block.first, block.tile);
    blocks.ForEachElement(block, [=, x = block.data, g = block.tile.data](int64_t i, int64_t k) {
      g[i] = scale[k] * (g[i] - offset[k] - slope[k] * (x[i] - mean[k]));
    });
    CopyConverted(block.tile.data, block.tile.columns, gradients.data->As<T>() + block.first);
  });
}

void BatchNorm(const Normalization& in, const Array& out, const Array& statistics) {
  DispatchFloat(out.dtype, [&](auto type) { Forward<decltype(type)>(in, out, statistics); });
}

void BatchNormGradient(const Normalization& in, const Array& out, const Array& statistics,
                       const Array& out_grad, const NormalizationGradients& gradients) {
  DispatchFloat(out.dtype, [&](auto type) {
    Backward<decltype(type)>(in, out, statistics, out_grad, gradients);
  });
}

const OnCpu kBatchNorm(mxdgl::BatchNorm, BatchNorm);
const OnCpu kBatchNormGradient(mxdgl::BatchNormGradient, BatchNormGradient);

}  // namespace
}  // namespace mxdgl::cpu
