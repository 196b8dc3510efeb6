#include "kernel/dense/cpu/update_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/core/error.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRowsAhead = 2;

void AddPenalty(const UpdateRule& rule, int64_t uses, const float* row, int64_t width,
                float* gradient) {
  const auto scale = static_cast<float>(rule.penalty * rule.power * uses);
  const auto add = [&](auto slope) {
    for (int64_t k = 0; k < width; ++k) gradient[k] += scale * slope(row[k]);
  };
  if (rule.power == 1) add([](float x) { return (x > 0) - (x < 0); });
  if (rule.power == 2) add([](float x) { return x; });
  if (rule.power == 3) add([](float x) { return x * std::abs(x); });
}

// Sixteen sums side by side, so that the compiler can use several vectors.
float SumOfSquares(const float* values, int64_t count) {
  constexpr int kSums = 16;
  float sums[kSums] = {};
  int64_t i = 0;
  for (; i + kSums <= count; i += kSums) {
#pragma omp simd
    for (int k = 0; k < kSums; ++k) sums[k] += values[i + k] * values[i + k];
  }
  for (; i < count; ++i) sums[0] += values[i] * values[i];
  return std::accumulate(sums, sums + kSums, 0.0f);
}

void Step(const UpdateRule& rule, const Table& table, int64_t id, const float* gradient) {
  const int64_t width = table.width;
  const auto epsilon = static_cast<float>(rule.epsilon);
  auto rate = static_cast<float>(rule.rate);
  float* row = table.rows + id * width;
  if (rule.kind == UpdateRule::kAdagrad) {
    float* squares = table.states + id * width;
    for (int64_t k = 0; k < width; ++k) {
      squares[k] += gradient[k] * gradient[k];
      row[k] -= rate * gradient[k] / (std::sqrt(squares[k]) + epsilon);
    }
  } else if (rule.kind == UpdateRule::kAdam) {
    float *means = table.states + id * (2 * width + 1), *squares = means + width;
    const double steps = ++squares[width];
    const auto forget1 = static_cast<float>(1 - rule.beta1),
               forget2 = static_cast<float>(1 - rule.beta2);
    const auto correction = static_cast<float>(1 / (1 - std::pow(rule.beta2, steps)));
    rate /= static_cast<float>(1 - std::pow(rule.beta1, steps));
    for (int64_t k = 0; k < width; ++k) {
      means[k] += forget1 * (gradient[k] - means[k]);
      squares[k] += forget2 * (gradient[k] * gradient[k] - squares[k]);
      row[k] -= rate * means[k] / (std::sqrt(squares[k] * correction) + epsilon);
    }
  } else {
    if (rule.kind == UpdateRule::kRowAdagrad) {
      table.states[id] += SumOfSquares(gradient, width) / width;
      rate /= std::sqrt(table.states[id]) + epsilon;
    }
    for (int64_t k = 0; k < width; ++k) row[k] -= rate * gradient[k];
  }
}

}  // namespace

void UpdateRows(const UpdateRule& rule, const Table& table, const int64_t* ids,
                const float* const* gradients, int64_t count) {
  std::vector<std::pair<int64_t, int64_t>> uses(count);
  for (int64_t i = 0; i < count; ++i) {
    if (ids[i] < 0 || ids[i] >= table.num_rows)
      Fail("ids must be in [0, ", table.num_rows, "), got ", ids[i], " at index ", i);
    uses[i] = {ids[i], i};
  }
  std::sort(uses.begin(), uses.end());

  // A row belongs to the task that has its first use.
  const int64_t width = table.width;
  ParallelFor(count, 4 * kGrain / (width + 1), [&](int64_t i, int64_t end) {
    while (i > 0 && i < end && uses[i].first == uses[i - 1].first) ++i;
    for (std::vector<float> sum(width); i < end;) {
      const int64_t id = uses[i].first, first = i;
      if (i + kRowsAhead < count) {
        Prefetch(table.rows + uses[i + kRowsAhead].first * width, width * sizeof(float));
        Prefetch(gradients[uses[i + kRowsAhead].second], width * sizeof(float));
      }
      const float* gradient = gradients[uses[i].second];
      if (rule.penalty == 0 && (i + 1 == count || uses[i + 1].first != id)) {
        Step(rule, table, id, gradient);
        ++i;
        continue;
      }
      std::copy_n(gradient, width, sum.data());
      while (++i < count && uses[i].first == id) {
        std::transform(sum.begin(), sum.end(), gradients[uses[i].second], sum.begin(),
                       std::plus<>());
      }
      if (rule.penalty != 0)
        AddPenalty(rule, i - first, table.rows + id * width, width, sum.data());
      Step(rule, table, id, sum.data());
    }
  });
}

}  // namespace mxdgl::cpu
