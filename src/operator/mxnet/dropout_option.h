#pragma once

#include <array>
#include <optional>
#include <vector>

#include "kernel/core/dropout_mask.h"
#include "operator/operator.h"

namespace mxdgl {

// An extension is not told whether it is training, and its backward pass cannot see the forward
// one's draws. So it takes a seed: 64 ones after MXNet's own Dropout at a rate of one half. They
// are still ones in inference, and otherwise spell a key.
inline std::optional<uint64_t> KeyInTraining(const Array& seed) {
  if (seed.dtype != DType::kFloat32 || seed.size() != 64) Fail(seed.name, " must be 64 float32s");
  const auto bits = Fetch(seed.As<std::array<float, 64>>());
  if (bits[0] == 1) return {};
  uint64_t key = 0;
  for (const float bit : bits) key = key << 1 | (bit != 0);
  return key;
}

// The attribute `dropout` brings a last input, `dropout_seed`.
class DropoutOption {
 public:
  DropoutOption() = default;

  DropoutOption(Attributes& attributes, std::vector<Input>& inputs,
                const std::string& name = "dropout")
      : rate_(attributes.Float(name.c_str(), 0)), seed_(static_cast<int>(inputs.size())) {
    if (rate_ < 0 || rate_ >= 1) Fail(name, " must be in [0, 1), got ", rate_);
    if (rate_ > 0) inputs.push_back({name + "_seed", Input::kVector});
  }

  bool is_set() const { return rate_ > 0; }

  Dropout For(const Call& call) const {
    const std::optional<uint64_t> key = is_set() ? KeyInTraining(call.Dense(seed_)) : std::nullopt;
    return key ? Dropout(rate_, *key) : Dropout();
  }

 private:
  double rate_ = 0;
  int seed_ = 0;
};

}  // namespace mxdgl
