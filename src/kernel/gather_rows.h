#pragma once

#include "kernel/array.h"

namespace mxdgl {

// out[i] = data[ids[i]]. An id that is not a row is an error.
void GatherRows(const Array& data, const Array& ids, const Array& out);

// Repeated ids add up in their order.
void GatherRowsGradient(const Array& ids, const Array& out_grad, const Array& data_grad);

}  // namespace mxdgl
