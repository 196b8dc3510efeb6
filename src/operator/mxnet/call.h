// Runs an Operator on MXNet's tensors.
#pragma once

#include <mxnet/lib_api.h>

#include <vector>

#include "operator/operator.h"

namespace mxdgl {

using Tensors = std::vector<mxnet::ext::MXTensor>;

void RunForward(const Operator& op, Tensors& inputs, Tensors& outputs,
                const mxnet::ext::OpResource& resource);

// `inputs` are the output gradients, the forward inputs and then the forward outputs.
void RunBackward(const Operator& op, Tensors& inputs, Tensors& gradients,
                 const mxnet::ext::OpResource& resource);

}  // namespace mxdgl
