// The features' gradient gathers rows of the result's gradient over the transpose. The weights'
// gradient is the dot products of the same rows, which are then in the cache.
#include <algorithm>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/cpu/edge_reads.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kMaxHeads = 64;  // A batch's weights should stay in the cache.
constexpr int64_t kManyReads = 40;

// `features`, `out_grad` and their gradient are (nodes, heads, width).
template <class T>
void Differentiate(const Csr& graph, const Array& features, const T* weights, const Array& out_grad,
                   const Array& features_grad, T* weights_grad) {
  using Acc = Accumulator<T>;
  const int64_t heads = features.shape[1];
  const EdgeOrder order = EdgeOrder::ByNode(graph, Target::kSource);
  const auto make_weights = [&]() -> WeightFunction {
    return [&, dot = std::make_shared<HeadDots>(features),
            dots = std::vector<Acc>(kBatchSize * heads)](
               const Batch& batch, const BatchRows& destinations, void* out) mutable {
      const int64_t count = batch.edges.size();
      BatchRows sources, positions;
      ReadBatchRows(order, {features, Target::kSource}, batch.edges, sources);
      ReadPositions(order.Run(batch.edges.begin, count), positions.data());
      (*dot)(out_grad.data, destinations, features.data, sources, count, dots.data());
      for (int64_t i = 0; i < count; ++i) {
        const int64_t ahead = positions[std::min(i + kLookahead, count - 1)] * heads;
        __builtin_prefetch(weights + ahead);
        __builtin_prefetch(weights_grad + ahead, 1);
        for (int64_t head = 0, at = positions[i] * heads; head < heads; ++head, ++at) {
          static_cast<Acc*>(out)[i * heads + head] = Widen(weights[at]);
          weights_grad[at] = Narrow<T>(dots[i * heads + head]);
        }
      }
      return ComputedRows();
    };
  };
  WeightedSum(order, {out_grad, Target::kDestination}, make_weights, features_grad);
}

bool WeightedSumGradient(const Csr& graph, const Message& message, const Array& out_grad,
                         const Array& lhs_grad, const Array& rhs_grad) {
  const Array &features = message.lhs.array, &weights = message.rhs.array;
  const int64_t heads = weights.width();
  const bool has_weight_per_head =
      heads == 1 || (features.shape.size() == 3 && heads <= kMaxHeads &&
                     weights.shape == Shape{weights.rows(), features.shape[1], 1});
  const bool is_plain = message.lhs.target == Target::kSource && !message.use_stored_weights &&
                        !message.source_norm.is_active() && !message.destination_norm.is_active() &&
                        !message.dropout.is_active() && !message.negate;
  if (!is_plain || !has_weight_per_head || weights.rows() != graph.num_edges) return false;
  // With so many reads of each row, two passes by column tiles are faster.
  if (heads == 1 && graph.num_edges > kManyReads * graph.num_rows) return false;
  CheckIndptr(graph);
  if (!AreIdsPositions(graph, weights)) return false;

  const auto by_head = [&](const Array& x) {
    return x.Reshaped({x.rows(), heads, features.width() / heads});
  };
  DispatchFloat(features.dtype, [&](auto type) {
    using T = decltype(type);
    Differentiate(graph, by_head(features), weights.As<T>(), by_head(out_grad), by_head(lhs_grad),
                  rhs_grad.As<T>());
  });
  return true;
}

const OnCpu kWeightedSumGradient(mxdgl::WeightedSumGradient, WeightedSumGradient);

}  // namespace
}  // namespace mxdgl::cpu
