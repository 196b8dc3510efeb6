// A Product whose data is sparse, such as bags of words. It is an SpMM of the weight's rows.
#pragma once

#include "kernel/dense/linear.h"

namespace mxdgl {

// Returns the product in scratch memory. `data` supplies the values of product.data, and only its
// first product.data.rows() rows are used.
Array SparseProduct(const Csr& data, const Product& product);

// Writes product.weight_grad.
void SparseProductGradient(const Csr& data, const Product& product, const Array& out_grad);

// Writes the stored values, as DropElements would leave them in the dense matrix.
inline Kernel<void(const Csr& data, const Dropout& dropout, void* values)> DropStored;

}  // namespace mxdgl
