// Functions that only call the kernels of spmm.h, and so serve every device.
#include "kernel/message/spmm.h"

namespace mxdgl {

void SpmmGradient(const Csr& graph, const Message& message, Reducer reducer,
                  const Operand& out_grad, const Array* lhs_grad, const Array* rhs_grad) {
  const bool is_weighted_sum = reducer == Reducer::kSum && message.op == BinaryOp::kMul &&
                               out_grad.target == Target::kDestination && lhs_grad && rhs_grad;
  if (is_weighted_sum && WeightedSumGradient.is_available() &&
      WeightedSumGradient(graph, message, out_grad.array, *lhs_grad, *rhs_grad)) {
    return;
  }

  GradientTerms terms;
  if (message.op == BinaryOp::kAddRelu) {
    terms.upstream = &out_grad;
    if (lhs_grad) Spmm(graph, message, reducer, {*lhs_grad, message.lhs.target}, terms);
    if (rhs_grad) Spmm(graph, message, reducer, {*rhs_grad, message.rhs.target}, terms);
    return;
  }

  // The argmax is recomputed here, so that inference pays nothing for it.
  if (reducer != Reducer::kSum) {
    uint32_t* argmax = Scratch<uint32_t>(out_grad.array.size());
    FindArgmax(graph, message, reducer, out_grad, argmax);
    terms.argmax = argmax;
  }

  const bool is_product = message.op == BinaryOp::kMul || message.op == BinaryOp::kDiv;
  Message back = message;
  back.lhs = out_grad;
  if (lhs_grad) {
    back.op = is_product ? message.op : BinaryOp::kCopy;
    Spmm(graph, back, Reducer::kSum, {*lhs_grad, message.lhs.target}, terms);
  }
  if (rhs_grad) {
    back.op = is_product ? BinaryOp::kMul : BinaryOp::kCopy;
    back.rhs = message.lhs;
    if (message.op == BinaryOp::kSub || message.op == BinaryOp::kDiv) back.negate = !back.negate;
    if (message.op == BinaryOp::kDiv) terms.denominator = &message.rhs.array;
    Spmm(graph, back, Reducer::kSum, {*rhs_grad, message.rhs.target}, terms);
  }
}

// A scatter-add as SpMM: in a graph of one row, edge j has column targets[j] and row j as its data.
void SumRows(const Array& rows, const int64_t* targets, const Array& out) {
  if (rows.rows() == 0) return Clear(out);
  const int64_t* indptr = Upload<int64_t>({0, rows.rows()});
  const Csr graph = {rows.name, 1,       out.rows(), rows.rows(),
                     indptr,    targets, nullptr,    DType::kFloat32};
  Spmm(graph, {BinaryOp::kCopy, {rows, Target::kEdge}, {}}, Reducer::kSum,
       {out, targets ? Target::kSource : Target::kDestination}, {});
}

}  // namespace mxdgl
