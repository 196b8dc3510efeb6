// The attributes and inputs of an Epilogue: no_bias, residual, activation and dropout.
#pragma once

#include <algorithm>
#include <vector>

#include "kernel/dense/bias_activation.h"
#include "operator/dropout_option.h"
#include "operator/operator.h"

namespace mxdgl {

class EpilogueOption {
 public:
  EpilogueOption() = default;

  // Appends its inputs to the operator's, of which there must already be one.
  EpilogueOption(Attributes& attributes, std::vector<Input>& inputs)
      : activation_(attributes.Choice<Activation>("activation", {{"none", Activation::kNone},
                                                                 {"relu", Activation::kRelu},
                                                                 {"elu", Activation::kElu}})) {
    const auto add = [&](const char* name) {
      inputs.push_back({name, Input::kFeatures});
      return static_cast<int>(inputs.size()) - 1;
    };
    if (!attributes.Bool("no_bias", false)) bias_ = add("bias");
    if (attributes.Bool("residual", false)) residual_ = add("residual");
    dropout_ = DropoutOption(attributes, inputs);
  }

  int residual() const { return residual_; }

  bool has_terms() const { return bias_ || residual_; }

  bool is_at_most_bias() const {
    return !residual_ && activation_ == Activation::kNone && !dropout_.is_set();
  }

  void CheckShapes(const std::vector<Shape>& shapes, const Shape& data, bool bias_is_row) const {
    if (residual_ && shapes[residual_] != data) {
      Fail("residual must have the result's shape, ", ToString(data), ", got ",
           ToString(shapes[residual_]));
    }
    if (!bias_) return;
    const Shape& bias = shapes[bias_];
    if (bias_is_row && bias != Shape{data.back()}) {
      Fail("bias must have shape ", ToString({data.back()}), ", got ", ToString(bias));
    }
    const auto axes = std::find_if(bias.begin(), bias.end(), [](int64_t n) { return n != 1; });
    if (bias.size() > data.size() ||
        !std::equal(axes, bias.end(), data.end() - (bias.end() - axes))) {
      Fail("bias must have the last axes of data, got shapes ", ToString(bias), " and ",
           ToString(data));
    }
  }

  Epilogue For(const Call& call) const {
    Epilogue epilogue = {{}, {}, activation_, dropout_.For(call)};
    if (bias_) epilogue.bias = call.Dense(bias_);
    if (residual_) epilogue.residual = call.Dense(residual_);
    return epilogue;
  }

  const Array* BiasGradient(const Call& call) const {
    return bias_ ? call.InputGradient(bias_) : nullptr;
  }
  const Array* ResidualGradient(const Call& call) const {
    return residual_ ? call.InputGradient(residual_) : nullptr;
  }

 private:
  Activation activation_ = Activation::kNone;
  int bias_ = 0;  // The index of each input, or 0 without it.
  int residual_ = 0;
  DropoutOption dropout_;
};

}  // namespace mxdgl
