#include "kernel/dense/bias_activation.h"

#include <algorithm>

#include "kernel/core/cpu/threads.h"
#include "kernel/dense/cpu/epilogue.h"
#include "kernel/dense/dropout_seed.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kBlockElements = 2048;

// Calls body(runner, first, tile) for blocks of `array` that start at fixed places. The tile is one
// row: the block itself, or for float16 room for it.
template <class T, class Body>
void ForEachBlock(const Array& array, int64_t block, Body body) {
  using Acc = Accumulator<T>;
  constexpr bool kIsWide = std::is_same_v<T, Acc>;
  ParallelFor(DivideUp(array.size(), block), 2 * kGrain / block, [&](int64_t i, int64_t end) {
    EpilogueRunner<T> runner;
    for (const Buffer<Acc> room(kIsWide ? 0 : block); i < end; ++i) {
      const int64_t first = i * block, count = std::min(block, array.size() - first);
      body(runner, first,
           Matrix<Acc>{kIsWide ? array.As<Acc>() + first : room.data(), 1, count, count});
    }
  });
}

template <class T>
void Forward(const Array& data, Epilogue epilogue, const Array& out) {
  if (epilogue.bias && epilogue.bias->size() == data.size() && !epilogue.residual) {
    std::swap(epilogue.bias, epilogue.residual);
  }
  // With the bias repeated to the length of a block, narrow rows fill whole vectors too.
  const int64_t period = epilogue.bias ? epilogue.bias->size() : 1;
  const int64_t block =
      std::clamp<int64_t>(kBlockElements / period, 1, data.size() / period) * period;
  const Temporary biases(data.dtype, {epilogue.bias ? block : 0});
  for (int64_t i = 0; i < biases.size(); i += period) {
    std::copy_n(epilogue.bias->As<T>(), period, biases.As<T>() + i);
  }
  if (epilogue.bias) epilogue.bias = biases;
  ForEachBlock<T>(data, block, [&](auto& runner, int64_t first, const auto& tile) {
    if constexpr (std::is_same_v<T, Half>)
      CopyConverted(data.As<T>() + first, tile.columns, tile.data);
    runner.Write(tile, epilogue, out, first);
  });
}

void BiasActivation(const Array& data, const Epilogue& epilogue, const Array& out) {
  if (data.size() == 0) return;
  DispatchFloat(data.dtype, [&](auto type) { Forward<decltype(type)>(data, epilogue, out); });
}

void ActivationGradient(const Array& out, const Epilogue& epilogue, const Array& out_grad,
                        const Array& data_grad) {
  DispatchFloat(out.dtype, [&](auto type) {
    using T = decltype(type);
    ForEachBlock<T>(data_grad, kBlockElements, [&](auto& runner, int64_t first, const auto& tile) {
      runner.ReadGradient(out, epilogue, out_grad, first, tile);
      if constexpr (std::is_same_v<T, Half>)
        CopyConverted(tile.data, tile.columns, data_grad.As<T>() + first);
    });
  });
}

Dropout DrawDropout(DropoutSeed seed, double rate) { return seed.Draw(rate); }

const OnCpu kDrawDropout(mxdgl::DrawDropout, DrawDropout);
const OnCpu kBiasActivation(mxdgl::BiasActivation, BiasActivation);
const OnCpu kActivationGradient(mxdgl::ActivationGradient, ActivationGradient);

}  // namespace
}  // namespace mxdgl::cpu
