// A task takes one step of all its walks before the next, so that their reads of the graph overlap.
#include "kernel/sampling/random_walk.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/sampling/cpu/weight_tables.h"
#include "kernel/sampling/cpu/weighted_row.h"
#include "kernel/sampling/walk_step.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kWalksTogether = 64;

// See walk_step.h.
struct Neighbors {
  int64_t size() const { return row.size(); }
  int64_t Column(int64_t index) const { return CheckedColumn(on.graph, row.begin + index); }

  double Weight(int64_t index) const {
    if (!on.probability) return 1;
    return CheckedWeight(*on.probability, EdgeIdAt(on.graph, row.begin + index), "edge");
  }

  bool has_fast_draw() const { return table || !on.probability; }
  double total() const { return table ? table->total() : static_cast<double>(size()); }

  int64_t Draw(RandomStream& random) const {
    return table ? table->Draw(random) : random.Below(static_cast<uint32_t>(size()));
  }

  template <class WeightAt>
  int64_t DrawByScan(RandomStream& random, WeightAt weight_at) const {
    uint32_t index;
    scratch.Load(static_cast<uint32_t>(size()), weight_at);
    return scratch.DrawWithReplacement(random, 1, &index) ? int64_t{index} : -1;
  }

  int64_t Find(int64_t column) const {
    const int64_t* first = on.graph.indices + row.begin;
    return std::lower_bound(first, first + size(), column) - first;
  }

  Neighbors At(int64_t node) const { return {on, CheckedRow(on.graph, node), nullptr, scratch}; }

  const WalkGraph& on;
  RowSpan row;
  const WeightTable* table;
  WeightedRow& scratch;
};

Neighbors NeighborsOf(const WalkGraph& on, const std::optional<WeightTables>& tables, int64_t node,
                      WeightedRow& scratch) {
  const RowSpan row = CheckedRow(on.graph, node);
  return {on, row, tables && row.size() >= kMinTableSize ? &tables->Of(node) : nullptr, scratch};
}

void RandomWalk(const std::vector<WalkGraph>& graphs, const Array& starts,
                const WalkOptions& options, const Array& traces) {
  std::vector<std::optional<WeightTables>> tables(graphs.size());
  for (size_t i = 0; i < graphs.size(); ++i) {
    CheckIndptrEnds(graphs[i].graph);
    if (graphs[i].probability) tables[i].emplace(graphs[i].graph, *graphs[i].probability);
  }
  const int64_t num_starts = graphs[options.path[0]].graph.num_rows, width = traces.width();
  const Buffer<int64_t> nodes = ReadIdsBelow(starts, starts.rows(), num_starts);

  ParallelFor(nodes.size(), kGrain / 16 / width, [&](int64_t begin, int64_t end) {
    const Stepper stepper(options);
    WeightedRow scratch;
    std::vector<RandomStream> streams;
    for (; begin < end; begin += kWalksTogether) {
      int64_t* const first = traces.As<int64_t>() + begin * width;
      streams.clear();
      for (int64_t walk = begin; walk < std::min(begin + kWalksTogether, end); ++walk) {
        streams.emplace_back(options.key, walk);
        first[(walk - begin) * width] = nodes[walk];
      }
      for (int64_t step = 0; step + 1 < width; ++step) {
        const int64_t on = options.path[step % options.path.size()];
        int64_t* at = first + step;
        for (RandomStream& random : streams) {
          const int64_t previous = step > 0 ? at[-1] : kNoNode;
          at[1] = *at == kNoNode || stepper.Stops(random)
                      ? kNoNode
                      : stepper.Step(NeighborsOf(graphs[on], tables[on], *at, scratch), previous,
                                     random);
          at += width;
        }
      }
    }
  });
}

const OnCpu kRandomWalk(mxdgl::RandomWalk, RandomWalk);

}  // namespace
}  // namespace mxdgl::cpu
