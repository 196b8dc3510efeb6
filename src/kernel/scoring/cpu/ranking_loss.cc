#include "kernel/scoring/ranking_loss.h"

#include <algorithm>
#include <cmath>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

// Computes each row's loss and gradients in one pass. `out`, `out_grad` and the gradients may be
// null.
template <class T>
void Rank(const Array& positives, const Array& negatives, const Loss& loss, const Array* out,
          const Array* out_grad, const Array* positives_grad, const Array* negatives_grad) {
  using Acc = Accumulator<T>;
  const int64_t width = negatives.width(), lanes = VectorBytes(CurrentIsa()) / sizeof(Acc);
  ParallelFor(positives.rows(), kGrain / (width + 16), [&](int64_t i, int64_t end) {
    for (const Buffer<Acc> row((width / lanes + 1) * lanes); i < end; ++i) {
      CopyConverted(negatives.As<T>() + i * width, width, row.data());
      std::fill(&row[width], row.end(), -INFINITY);
      Acc positive = Widen(positives.As<T>()[i]);
      const double upstream = out_grad ? Widen(out_grad->As<T>()[i]) : 0;
      const double value = vector::RankingLossRow(
          loss, {AccumulatorOf(positives.dtype), &positive, row.data(), row.size(), upstream});
      if (out) out->As<T>()[i] = Narrow<T>(value);
      if (positives_grad) positives_grad->As<T>()[i] = Narrow<T>(positive);
      if (negatives_grad) CopyConverted(row.data(), width, negatives_grad->As<T>() + i * width);
    }
  });
}

void RankingLoss(const Array& positives, const Array& negatives, const Loss& loss,
                 const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    Rank<decltype(type)>(positives, negatives, loss, &out, nullptr, nullptr, nullptr);
  });
}

void RankingLossGradient(const Array& positives, const Array& negatives, const Loss& loss,
                         const Array& out_grad, const Array* positives_grad,
                         const Array* negatives_grad) {
  DispatchFloat(out_grad.dtype, [&](auto type) {
    Rank<decltype(type)>(positives, negatives, loss, nullptr, &out_grad, positives_grad,
                         negatives_grad);
  });
}

const OnCpu kRankingLoss(mxdgl::RankingLoss, RankingLoss);
const OnCpu kRankingLossGradient(mxdgl::RankingLossGradient, RankingLossGradient);

}  // namespace
}  // namespace mxdgl::cpu
