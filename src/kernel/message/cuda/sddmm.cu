// A warp looks up 32 consecutive edges, and then its teams take the units of their output rows in
// turn. A team is one lane, unless the last axis is summed, as in a dot product.
#include "kernel/core/cuda/warp.h"
#include "kernel/message/cuda/message_reader.h"
#include "kernel/message/cuda/row_writer.h"

namespace mxdgl::cuda {
namespace {

// More loads for each lane mean more of them in flight, and fewer steps to add up a team.
constexpr int kPacksPerLane = 4;

template <class P>
void Map(const Job& job, const CheckedCsr& graph, EdgeRows ids, const MessageLayout& layout) {
  const MessageReader<P, Form::kAny> reader(job.graph,
                                            EdgeOrder::ByNode(graph, Target::kDestination),
                                            job.message, layout, Target::kEdge, job.terms.argmax);
  const RowWriter<P> writer(job.out.array, layout, job.terms.denominator);
  const Teams teams(layout.sums_packs ? layout.summed.count / kPacksPerLane : 1);
  const int64_t num_edges = graph.num_edges;

  ForEachWarp(DivideUp(num_edges, kWarpLanes), [=] __device__(int64_t warp) {
    const int64_t first = warp * kWarpLanes;
    const auto count = static_cast<int>(Min<int64_t>(num_edges - first, kWarpLanes));
    const auto position = static_cast<uint32_t>(first + Min(LaneIndex(), count - 1));
    const auto own_edge = reader.Look(position, reader.order.graph.RowOf(position));
    const uint32_t own_row = ids(position);

    const uint32_t num_units = reader.layout.kept.count, num_tasks = count * num_units;
    for (uint32_t done = 0; done < num_tasks; done += teams.count()) {
      const uint32_t task = Min(done + teams.index(), num_tasks - 1);
      const uint32_t lane = task / num_units, unit = task % num_units;
      const bool writes = done + teams.index() < num_tasks && teams.member() == 0;
      const uint32_t row = FromLane(own_row, lane);
      const auto values = reader.Read(FromLane(own_edge, lane), reader.layout.kept[unit],
                                      teams.member(), teams.size());
      if (writer.sums_packs) {
        const auto total = SumOfLanes(writer.Total(values), teams.size());
        if (writes) writer.WriteNumber(total, row, unit);
      } else if (writes) {
        writer.Write(values, row, unit);
      }
    }
  });
}

}  // namespace

void WriteEdgeRows(const Job& job, const CheckedCsr& graph, const EdgeRows& ids) {
  if (job.out.array.rows() > graph.num_edges) Clear(job.out.array);
  job.Dispatch([&](auto packing, const MessageLayout& layout) {
    Map<decltype(packing)>(job, graph, ids, layout);
  });
}

}  // namespace mxdgl::cuda
