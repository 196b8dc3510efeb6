#include "kernel/dense/bias_activation.h"

#include "kernel/message/spmm.h"

namespace mxdgl {

void BiasActivationGradient(const Array& out, Activation activation, const Array& out_grad,
                            const Array* data_grad, const Array* bias_grad) {
  const Array gradient = data_grad ? *data_grad : Scratch(out.dtype, out.shape);
  ActivationGradient(out, activation, out_grad, gradient);
  if (!bias_grad) return;
  const int64_t width = bias_grad->size(), rows = out.size() / width;
  if (rows == 1) return Copy(gradient, *bias_grad);
  SumRows(gradient.Reshaped({rows, width}), nullptr, bias_grad->Reshaped({1, width}));
}

}  // namespace mxdgl
