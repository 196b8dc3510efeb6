#include "kernel/scoring/softmax_cross_entropy.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/faults.h"
#include "kernel/scoring/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

struct Labels {
  Labels(const Array& array, int64_t num_classes, LossReduction reduction)
      : ids(ReadIds(array, 0, array.rows())) {
    int64_t count = 0;
    for (int64_t i = 0; i < ids.size(); ++i) {
      if (ids[i] >= num_classes) FailIdRange(array, i, num_classes);
      count += ids[i] >= 0;
    }
    share = reduction == LossReduction::kMean && count > 0 ? 1.0 / count : 1;
  }

  Buffer<int64_t> ids;
  double share;  // Of each row's loss in the result.
};

// Calls visit(row, exp(logits - their maximum), the sum of those, maximum - the label's logit) for
// each row that has a label, and skip(row) for the others.
template <class T, class Visit, class Skip>
void ForEachRow(const Array& logits, const Labels& labels, Visit visit, Skip skip) {
  using Acc = Accumulator<T>;
  constexpr int64_t kMaxRows = 32;
  const int64_t width = logits.width(), stride = RoundUp(width, kCacheLine / sizeof(Acc));
  const int64_t batch = std::clamp<int64_t>(4096 / (stride + 1), 1, kMaxRows);
  ParallelFor(logits.rows(), 2 * kGrain / (width + 16), [&](int64_t row, int64_t end) {
    for (const Buffer<Acc> values(batch * stride); row < end;) {
      int64_t rows[kMaxRows], count = 0;
      for (; row < end && count < batch; ++row) {
        if (labels.ids[row] < 0) {
          skip(row);
          continue;
        }
        std::fill_n(&values[(count + 1) * stride] - kCacheLine / sizeof(Acc),
                    kCacheLine / sizeof(Acc), -INFINITY);
        CopyConverted(logits.As<T>() + row * width, width, &values[count * stride]);
        rows[count++] = row;
      }
      Acc maxima[kMaxRows], sums[kMaxRows];
      vector::ExponentiateRows(AccumulatorOf(logits.dtype), values.data(), count, stride, maxima,
                               sums);
      for (int64_t i = 0; i < count; ++i) {
        const Acc logit = Widen(logits.As<T>()[rows[i] * width + labels.ids[rows[i]]]);
        visit(rows[i], &values[i * stride], sums[i], maxima[i] - logit);
      }
    }
  });
}

void SoftmaxCrossEntropy(const Array& logits, const Array& label_array, LossReduction reduction,
                         const Array& out) {
  const Labels labels(label_array, logits.width(), reduction);
  DispatchFloat(logits.dtype, [&](auto type) {
    using Acc = Accumulator<decltype(type)>;
    const bool is_reduced = reduction != LossReduction::kNone;
    Acc* losses = is_reduced ? Scratch<Acc>(logits.rows()) : out.As<Acc>();
    ForEachRow<decltype(type)>(
        logits, labels,
        [&](int64_t row, Acc*, Acc sum, Acc gap) { losses[row] = gap + std::log(sum); },
        [&](int64_t row) { losses[row] = 0; });
    if (is_reduced)
      *out.As<Acc>() = labels.share * std::accumulate(losses, losses + logits.rows(), 0.0);
  });
}

void SoftmaxCrossEntropyGradient(const Array& logits, const Array& label_array,
                                 LossReduction reduction, const Array& out_grad,
                                 const Array& logits_grad) {
  const int64_t width = logits.width();
  const Labels labels(label_array, width, reduction);
  DispatchFloat(logits.dtype, [&](auto type) {
    using T = decltype(type);
    using Acc = Accumulator<T>;
    const auto write = [&](int64_t row, Acc* powers, Acc sum, Acc) {
      const Acc upstream =
          labels.share * out_grad.As<Acc>()[reduction == LossReduction::kNone ? row : 0];
      const Acc scale = upstream / sum;
      T* out = logits_grad.As<T>() + row * width;
      for (int64_t k = 0; k < width; ++k) out[k] = Narrow<T>(scale * powers[k]);
      out[labels.ids[row]] = Narrow<T>(scale * (powers[labels.ids[row]] - sum));
    };
    ForEachRow<T>(logits, labels, write,
                  [&](int64_t row) { std::fill_n(logits_grad.As<T>() + row * width, width, T{}); });
  });
}

const OnCpu kSoftmaxCrossEntropy(mxdgl::SoftmaxCrossEntropy, SoftmaxCrossEntropy);
const OnCpu kSoftmaxCrossEntropyGradient(mxdgl::SoftmaxCrossEntropyGradient,
                                         SoftmaxCrossEntropyGradient);

}  // namespace
}  // namespace mxdgl::cpu
