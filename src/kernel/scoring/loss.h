#pragma once

namespace mxdgl {

// With p a positive's score, n its negatives' and w = softmax(temperature * n), held constant:
struct Loss {
  enum Kind {
    kLogistic,  // (softplus(-p) + sum(w * softplus(n))) / 2
    kMargin,    // sum(w * max(0, margin - p + n))
    kSoftmax,   // log(exp(p) + sum(exp(n))) - p
  };

  Kind kind;
  double margin;
  double temperature;
};

}  // namespace mxdgl
