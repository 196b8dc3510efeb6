#pragma once

#include <string>
#include <vector>

#include "kernel/dense/dropout_seed.h"
#include "operator/operator.h"

namespace mxdgl {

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
    return is_set() ? DrawDropout(DropoutSeed(call.Dense(seed_)), rate_) : Dropout();
  }

 private:
  double rate_ = 0;
  int seed_ = 0;
};

}  // namespace mxdgl
