#include "kernel/dense/bias_activation.h"

#include "kernel/message/spmm.h"

namespace mxdgl {

void BiasGradient(const Array& data_grad, const Array& bias_grad) {
  const int64_t width = bias_grad.size(), rows = data_grad.size() / width;
  if (rows == 1) return Copy(data_grad, bias_grad);
  SumRows(data_grad.Reshaped({rows, width}), nullptr, bias_grad.Reshaped({1, width}));
}

}  // namespace mxdgl
