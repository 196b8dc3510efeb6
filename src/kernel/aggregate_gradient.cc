#include "kernel/aggregate.h"
#include "kernel/cpu/buffer.h"

namespace mxdgl {

void AggregateGradient(const Csr& graph, const Message& message, Reducer reducer,
                       const Operand& out_grad, const Array* lhs_grad, const Array* rhs_grad) {
  // Winners are found again here, so that inference pays nothing for them.
  cpu::Buffer<uint32_t> winners;
  GradientTerms terms;
  if (reducer != Reducer::kSum) {
    winners = cpu::Buffer<uint32_t>(out_grad.array.size());
    FindWinners(graph, message, reducer, out_grad, winners.data());
    terms.winners = winners.data();
  }

  const bool is_product = message.op == BinaryOp::kMul || message.op == BinaryOp::kDiv;
  Message back = message;
  back.lhs = out_grad;
  if (lhs_grad) {
    back.op = is_product ? message.op : BinaryOp::kCopy;
    Aggregate(graph, back, Reducer::kSum, {*lhs_grad, message.lhs.target}, terms);
  }
  if (rhs_grad) {
    back.op = is_product ? BinaryOp::kMul : BinaryOp::kCopy;
    back.rhs = message.lhs;
    if (message.op == BinaryOp::kSub || message.op == BinaryOp::kDiv) back.negate = !back.negate;
    if (message.op == BinaryOp::kDiv) terms.denominator = &message.rhs.array;
    Aggregate(graph, back, Reducer::kSum, {*rhs_grad, message.rhs.target}, terms);
  }
}

}  // namespace mxdgl
