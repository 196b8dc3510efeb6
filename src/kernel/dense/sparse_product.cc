#include "kernel/dense/sparse_product.h"

#include <algorithm>

#include "kernel/dense/transpose.h"
#include "kernel/message/spmm.h"

namespace mxdgl {
namespace {

// out = dropout(data) @ rhs, or with kSource as its target the transpose of that data.
void Multiply(Csr data, const Product& product, const Operand& rhs, const Operand& out) {
  if (const int64_t rows = product.data.rows(); rows < data.num_rows) {
    data.num_rows = rows;
    data.num_edges = std::clamp<int64_t>(Fetch(data.indptr + rows), 0, data.num_edges);
    data.prepared = std::make_shared<Prepared>();
  }
  if (product.dropout.is_active()) {
    void* values = Scratch<char>(data.num_edges * SizeOf(data.dtype));
    DropStored(data, product.dropout, values);
    data.values = values;
  }
  Spmm(data, {BinaryOp::kCopy, rhs, {}, /*use_stored_weights=*/true}, Reducer::kSum, out, {});
}

// Room for the weight as (K, M).
Array RoomForTranspose(const Array& weight) {
  return Scratch(weight.dtype, {weight.shape[1], weight.shape[0]});
}

}  // namespace

Array SparseProduct(const Csr& data, const Product& product) {
  const Array weight = product.is_transposed ? RoomForTranspose(product.weight) : product.weight;
  if (product.is_transposed) Transpose(product.weight, weight);
  const Array out = Scratch(weight.dtype, {product.data.rows(), weight.width()});
  Multiply(data, product, {weight, Target::kSource}, {out, Target::kDestination});
  return out;
}

void SparseProductGradient(const Csr& data, const Product& product, const Array& out_grad) {
  const Array gradient =
      product.is_transposed ? RoomForTranspose(product.weight) : *product.weight_grad;
  Multiply(data, product, {out_grad, Target::kDestination}, {gradient, Target::kSource});
  if (product.is_transposed) Transpose(gradient, *product.weight_grad);
}

}  // namespace mxdgl
