// A warp looks up 32 consecutive edges, and then its subwarps take the units of their output rows
// in turn. A subwarp is one lane, unless the last axis is summed, as in a dot product.
#include "kernel/core/cuda/warp.h"
#include "kernel/message/cuda/message_reader.h"
#include "kernel/message/cuda/row_writer.h"

namespace mxdgl::cuda {
namespace {

// More loads for each lane mean more of them in flight, and fewer steps to reduce a subwarp.
constexpr int kPacksPerLane = 4;

template <class P>
void Map(const SpmmArgs& args, const CheckedCsr& graph, EdgeRows ids, const MessageLayout& layout) {
  const MessageReader<P, Form::kAny> reader(args.graph,
                                            EdgeOrder::ByNode(graph, Target::kDestination),
                                            args.message, layout, Target::kEdge, args.terms);
  const RowWriter<P> writer(args.out.array, layout, args.terms.denominator);
  const Subwarps subwarps(layout.sums_packs ? layout.summed.count / kPacksPerLane : 1);
  const int64_t num_edges = graph.num_edges;

  ForEachWarp(DivideUp(num_edges, kWarpLanes), [=] __device__(int64_t warp) {
    const int64_t first = warp * kWarpLanes;
    const auto count = static_cast<int>(Min<int64_t>(num_edges - first, kWarpLanes));
    const auto position = static_cast<uint32_t>(first + Min(LaneIndex(), count - 1));
    const auto own_edge = reader.ReadEdge(position, reader.order.graph.RowOf(position));
    const uint32_t own_row = ids(position);

    const uint32_t num_units = reader.layout.kept.count, num_tasks = count * num_units;
    for (uint32_t done = 0; done < num_tasks; done += subwarps.count()) {
      const uint32_t task = Min(done + subwarps.index(), num_tasks - 1);
      const uint32_t lane = task / num_units, unit = task % num_units;
      const bool writes = done + subwarps.index() < num_tasks && subwarps.lane() == 0;
      const uint32_t row = WarpShuffle(own_row, lane);
      const auto values = reader.Read(WarpShuffle(own_edge, lane), reader.layout.kept[unit],
                                      subwarps.lane(), subwarps.size());
      if (writer.sums_packs) {
        const auto total = WarpSum(writer.Total(values), subwarps.size());
        if (writes) writer.WriteNumber(total, row, unit);
      } else if (writes) {
        writer.Write(values, row, unit);
      }
    }
  });
}

}  // namespace

void WriteEdgeRows(const SpmmArgs& args, const CheckedCsr& graph, const EdgeRows& ids) {
  if (args.out.array.rows() > graph.num_edges) Clear(args.out.array);
  args.Dispatch([&](auto packing, const MessageLayout& layout) {
    Map<decltype(packing)>(args, graph, ids, layout);
  });
}

}  // namespace mxdgl::cuda
