// A warp takes a positive, and its lanes span the negatives.
#include <cmath>

#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/warp.h"
#include "kernel/scoring/ranking_loss.h"

namespace mxdgl::cuda {
namespace {

template <class Acc>
struct Term {
  Acc value;
  Acc slope;
};

template <class Acc>
__device__ Term<Acc> Softplus(Acc x) {
  const Acc small = std::exp(-std::abs(x));
  return {(x > 0 ? x : 0) + std::log1p(small), (x > 0 ? 1 : small) / (1 + small)};
}

// Every loss is made of sums over the negatives of a weight times a term.
template <class Acc>
struct Row {
  __device__ Acc Weight(Acc negative) const {
    if (negative == -INFINITY) return 0;
    const Acc temperature = loss.kind == Loss::kSoftmax ? 1 : static_cast<Acc>(loss.temperature);
    return temperature == 0 ? 1 : std::exp(temperature * (negative - maximum));
  }

  __device__ Term<Acc> TermOf(Acc negative) const {
    if (loss.kind == Loss::kLogistic) return Softplus(negative);
    if (loss.kind == Loss::kSoftmax) return {0, 1};
    const Acc excess = negative + (static_cast<Acc>(loss.margin) - positive);
    return {excess < 0 ? 0 : excess, static_cast<Acc>(excess > 0)};
  }

  Loss loss;
  Acc positive;
  Acc maximum;
};

// Computes each row's loss and gradients in one pass. `out`, `out_grad` and the gradients may be
// null.
template <class T>
void Rank(const Array& positive_array, const Array& negative_array, Loss loss, T* out,
          const T* out_grad, T* positives_grad, T* negatives_grad) {
  using Acc = Accumulator<T>;
  const T *positives = positive_array.As<T>(), *all_negatives = negative_array.As<T>();
  const int64_t width = negative_array.width();
  ForEachWarp(positive_array.rows(), [=] __device__(int64_t i) {
    const T* negatives = all_negatives + i * width;
    Row<Acc> row = {loss, Widen(positives[i]), -INFINITY};
    if (loss.kind == Loss::kSoftmax) row.maximum = row.positive;
    for (int64_t j = LaneIndex(); j < width; j += kWarpLanes)
      row.maximum = Max(row.maximum, Widen(negatives[j]));
    row.maximum = WarpMax(row.maximum);

    Acc weights = 0, values = 0, slopes = 0;
    for (int64_t j = LaneIndex(); j < width; j += kWarpLanes) {
      const Acc weight = row.Weight(Widen(negatives[j]));
      const Term<Acc> term = row.TermOf(Widen(negatives[j]));
      weights += weight, values += weight * term.value, slopes += weight * term.slope;
    }
    weights = WarpSum(weights), values = WarpSum(values), slopes = WarpSum(slopes);

    Acc scale = weights == 0 ? 0 : 1 / weights;
    Term<Acc> own = {scale * values, -scale * slopes};
    if (loss.kind == Loss::kLogistic) {
      const Term<Acc> opposite = Softplus(-row.positive);
      own = {(own.value + opposite.value) / 2, -opposite.slope / 2};
      scale /= 2;
    } else if (loss.kind == Loss::kSoftmax) {
      const Acc power = std::exp(row.positive - row.maximum);
      scale = 1 / (power + weights);
      own = {std::log1p(power - 1 + weights) + (row.maximum - row.positive), -scale * weights};
    }

    const Acc upstream = out_grad ? Widen(out_grad[i]) : 0;
    if (out && LaneIndex() == 0) out[i] = Narrow<T>(own.value);
    if (positives_grad && LaneIndex() == 0) positives_grad[i] = Narrow<T>(upstream * own.slope);
    for (int64_t j = LaneIndex(); negatives_grad && j < width; j += kWarpLanes) {
      const Acc negative = Widen(negatives[j]);
      negatives_grad[i * width + j] =
          Narrow<T>(upstream * scale * row.Weight(negative) * row.TermOf(negative).slope);
    }
  });
}

void RankingLoss(const Array& positives, const Array& negatives, const Loss& loss,
                 const Array& out) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    Rank<T>(positives, negatives, loss, out.As<T>(), nullptr, nullptr, nullptr);
  });
}

void RankingLossGradient(const Array& positives, const Array& negatives, const Loss& loss,
                         const Array& out_grad, const Array* positives_grad,
                         const Array* negatives_grad) {
  DispatchFloat(out_grad.dtype, [&](auto type) {
    using T = decltype(type);
    Rank<T>(positives, negatives, loss, nullptr, out_grad.As<T>(),
            positives_grad ? positives_grad->As<T>() : nullptr,
            negatives_grad ? negatives_grad->As<T>() : nullptr);
  });
}

const OnCuda kRankingLoss(mxdgl::RankingLoss, RankingLoss);
const OnCuda kRankingLossGradient(mxdgl::RankingLossGradient, RankingLossGradient);

}  // namespace
}  // namespace mxdgl::cuda
