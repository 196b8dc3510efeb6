#pragma once

#include <array>
#include <vector>

#include "kernel/dropout.h"
#include "operator/operator.h"

namespace mxdgl {

// An extension is not told whether it is training, and its backward pass cannot see the forward
// one's draws. So the attribute `dropout` brings a last input, `coins`: 64 ones after MXNet's own
// Dropout at a rate of one half. They are still ones in inference, and otherwise spell the key.
class DropoutOption {
 public:
  DropoutOption() = default;

  DropoutOption(Attributes& attributes, std::vector<Input>& inputs)
      : rate_(attributes.Float("dropout", 0)), coins_(static_cast<int>(inputs.size())) {
    if (rate_ < 0 || rate_ >= 1) Fail("dropout must be in [0, 1), got ", rate_);
    if (rate_ > 0) inputs.push_back({"coins", Input::kVector});
  }

  Dropout For(const Call& call) const {
    if (rate_ == 0) return {};
    const Array coins = call.Dense(coins_);
    if (coins.dtype != DType::kFloat32 || coins.size() != 64) Fail("coins must be 64 float32s");
    const auto faces = Fetch(coins.As<std::array<float, 64>>());
    if (faces[0] == 1) return {};
    uint64_t key = 0;
    for (const float face : faces) key = key << 1 | (face != 0);
    return {rate_, key};
  }

 private:
  double rate_ = 0;
  int coins_ = 0;
};

}  // namespace mxdgl
