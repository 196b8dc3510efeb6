#include "kernel/dense/bias_activation.h"

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/threads.h"
#include "kernel/dense/cpu/vector/kernels.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlockElements = 2048;

// Calls body(byte offset, count) for blocks of `array` that start at fixed places.
template <class Body>
void ForEachBlock(const Array& array, int64_t block, Body body) {
  ParallelForBlocks(array.size(), block, [&](int64_t begin, int64_t end) {
    body(begin * SizeOf(array.dtype), end - begin);
  });
}

void BiasActivation(const Array& data, const Array* bias, Activation activation, const Array& out) {
  const auto activate = [&](int64_t offset, int64_t count, const char* addends) {
    vector::Activate({data.dtype, activation, data.As<char>() + offset, addends, count,
                      out.As<char>() + offset});
  };
  if (data.size() == 0) return;
  if (bias && bias->size() == data.size()) {
    return ForEachBlock(data, kBlockElements, [&](int64_t offset, int64_t count) {
      activate(offset, count, bias->As<char>() + offset);
    });
  }
  // With the bias repeated to the length of a block, narrow rows fill whole vectors too.
  const int64_t period = bias ? bias->size() : 1;
  const int64_t repeats = std::clamp<int64_t>(kBlockElements / period, 1, data.size() / period);
  std::vector<char> biases(repeats * period * SizeOf(data.dtype));
  for (int64_t i = 0; bias && i < repeats; ++i) {
    std::copy_n(bias->As<char>(), bias->bytes(), &biases[i * bias->bytes()]);
  }
  ForEachBlock(data, repeats * period,
               [&](int64_t offset, int64_t count) { activate(offset, count, biases.data()); });
}

void ActivationGradient(const Array& out, Activation activation, const Array& out_grad,
                        const Array& data_grad) {
  ForEachBlock(out, kBlockElements, [&](int64_t offset, int64_t count) {
    vector::ActivationGradient({out.dtype, activation, out.As<char>() + offset,
                                out_grad.As<char>() + offset, count,
                                data_grad.As<char>() + offset});
  });
}

const OnCpu kBiasActivation(mxdgl::BiasActivation, BiasActivation);
const OnCpu kActivationGradient(mxdgl::ActivationGradient, ActivationGradient);

}  // namespace
}  // namespace mxdgl::cpu
