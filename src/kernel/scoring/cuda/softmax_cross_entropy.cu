// A warp takes a row, and its lanes span the classes.
#include <cmath>

#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/warp.h"
#include "kernel/core/faults.h"
#include "kernel/message/spmm.h"
#include "kernel/scoring/softmax_cross_entropy.h"

namespace mxdgl::cuda {
namespace {

template <class Acc>
struct Labels {
  const int64_t* ids;
  const Acc* divisor;  // Of each row's loss.
};

template <class Acc>
Labels<Acc> ReadLabels(const Array& array, int64_t num_classes, bool is_mean) {
  int64_t* ids = ReadIds(array, 0, array.rows());
  const Fault fault = Watch([=](int64_t i) { FailIdRange(array, i, num_classes); });
  auto* count = FilledScratch<unsigned long long>(1, 0);
  ForEach(array.rows(), [=] __device__(int64_t i) {
    if (ids[i] >= num_classes) fault.Raise(i), ids[i] = -1;
    if (is_mean && ids[i] >= 0) atomicAdd(count, 1ull);
  });
  Acc* divisor = Scratch<Acc>(1);
  ForEach(1, [=] __device__(int64_t) { *divisor = static_cast<Acc>(Max(*count, 1ull)); });
  return {ids, divisor};
}

// Writes `losses`, or else `logits_grad`.
template <class T, class Acc>
void Run(const Array& array, const Array& label_array, LossReduction reduction, Acc* losses,
         const Acc* out_grad, T* logits_grad) {
  const T* all_logits = array.As<T>();
  const int64_t width = array.width();
  const Labels<Acc> labels = ReadLabels<Acc>(label_array, width, reduction == LossReduction::kMean);
  ForEachWarp(array.rows(), [=] __device__(int64_t row) {
    const T* logits = all_logits + row * width;
    const int64_t label = labels.ids[row];
    Acc maximum = -INFINITY, sum = 0;
    for (int64_t k = LaneIndex(); k < width; k += kWarpLanes)
      maximum = Max(maximum, Widen(logits[k]));
    maximum = WarpMax(maximum);
    for (int64_t k = LaneIndex(); k < width; k += kWarpLanes)
      sum += std::exp(Widen(logits[k]) - maximum);
    sum = WarpSum(sum);
    if (losses) {
      const Acc loss = label < 0 ? 0 : maximum - Widen(logits[label]) + std::log(sum);
      if (LaneIndex() == 0) losses[row] = loss / *labels.divisor;
      return;
    }
    const Acc upstream = out_grad[reduction == LossReduction::kNone ? row : 0] / *labels.divisor;
    for (int64_t k = LaneIndex(); k < width; k += kWarpLanes) {
      const Acc slope = std::exp(Widen(logits[k]) - maximum) / sum - (k == label);
      logits_grad[row * width + k] = Narrow<T>(label < 0 ? 0 : upstream * slope);
    }
  });
}

void SoftmaxCrossEntropy(const Array& logits, const Array& labels, LossReduction reduction,
                         const Array& out) {
  const bool is_reduced = reduction != LossReduction::kNone;
  const Array losses = is_reduced ? Scratch(out.dtype, {logits.rows(), 1}) : out;
  DispatchFloat(logits.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    Run<decltype(type), Acc>(logits, labels, reduction, losses.As<Acc>(), nullptr, nullptr);
  });
  if (is_reduced) SumRows(losses, nullptr, out.Reshaped({1, 1}));
}

void SoftmaxCrossEntropyGradient(const Array& logits, const Array& labels, LossReduction reduction,
                                 const Array& out_grad, const Array& logits_grad) {
  DispatchFloat(logits.dtype, [&](auto type) {
    using T = decltype(type);
    using Acc = Accumulator<T>;
    Run<T, Acc>(logits, labels, reduction, nullptr, out_grad.As<Acc>(), logits_grad.As<T>());
  });
}

const OnCuda kSoftmaxCrossEntropy(mxdgl::SoftmaxCrossEntropy, SoftmaxCrossEntropy);
const OnCuda kSoftmaxCrossEntropyGradient(mxdgl::SoftmaxCrossEntropyGradient,
                                          SoftmaxCrossEntropyGradient);

}  // namespace
}  // namespace mxdgl::cuda
