// The forward pass is a WeightedSum, as in graph_attention.cc.
#include <algorithm>
#include <memory>

#include "kernel/message/cpu/softmax.h"
#include "kernel/message/cpu/vector_attention_reader.h"
#include "kernel/message/cpu/weighted_sum.h"

namespace mxdgl::cpu {
namespace {

template <class T>
void Forward(const Csr& graph, const AttentionInputs<T>& in, const Array& out, void* statistics,
             const Array* all_weights) {
  using Acc = Accumulator<T>;
  const EdgeOrder order = EdgeOrder::ByNode(graph, Target::kDestination);
  const auto make_reader = [&] {
    return std::make_shared<AttentionReader<T>>(order, in,
                                                std::min<int64_t>(kBatchSize, graph.num_edges));
  };
  const auto make_scores = [&]() -> ScoreSource::Read {
    return [reader = make_reader()](RowSpan edges) {
      reader->Read(edges);
      return reader->Scores();
    };
  };
  SoftmaxStatistics(order, {in.key.dtype, in.heads(), make_scores}, Groups::kHubs, statistics);

  const auto make_weights = [&]() -> WeightFunction {
    return [&, reader = make_reader()](const Batch& batch, const BatchRows&, void* room) {
      Acc* weights = static_cast<Acc*>(room);
      reader->Read(batch.edges);
      AttentionWeights(order, batch, reader->Scores(), statistics, weights);
      if (all_weights) {
        CopyConverted(weights, reader->count * in.heads(),
                      all_weights->As<T>() + batch.edges.begin * in.heads());
      }
      DropByEdge(order, in.dropout, batch.edges, in.heads(), weights);
      if (in.attn || !in.edge_feat) return ComputedRows();
      const Tile<Acc>& messages = reader->projected;
      vector::AddKeys(reader->Pairs({}, in.value, reader->sources, false), in.ones.data(),
                      reader->SumsAt([&](int i) { return messages.Row(i); }));
      return ComputedRows{messages.Row(0), messages.stride()};
    };
  };
  const Array sums = RoomToCompute(out);
  WeightedSum(order, {in.value, Target::kSource}, make_weights, sums);
  RoundInto(sums, out);
}

void VectorAttention(const Csr& graph, const VectorAttentionArgs& attention, const Array& out,
                     const Array& statistics, const Array* weights) {
  CheckIndptr(graph);
  DispatchFloat(out.dtype, [&](auto type) {
    Forward(graph, AttentionInputs<decltype(type)>(attention), out, statistics.data, weights);
  });
}

const OnCpu kVectorAttention(mxdgl::VectorAttention, VectorAttention);

}  // namespace
}  // namespace mxdgl::cpu
