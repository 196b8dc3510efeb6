#pragma once

#include "kernel/core/error.h"
#include "kernel/scoring/loss.h"
#include "operator/attributes.h"

namespace mxdgl {

inline Loss LossOption(Attributes& attributes) {
  const Loss loss = {attributes.Choice<Loss::Kind>("loss", {{"logistic", Loss::kLogistic},
                                                            {"margin", Loss::kMargin},
                                                            {"softmax", Loss::kSoftmax}}),
                     attributes.Float("margin", 1), attributes.Float("adversarial_temperature", 0)};
  if (loss.temperature < 0 || (loss.kind == Loss::kSoftmax && loss.temperature != 0)) {
    Fail("adversarial_temperature must not be negative, and must be 0 for the softmax loss, got ",
         loss.temperature);
  }
  return loss;
}

}  // namespace mxdgl
