// A task takes one step of all its walks before the next, so that their reads of the graph overlap.
#include "kernel/sampling/random_walk.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/sampling/cpu/weighted_row.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kNoNode = -1;
constexpr int64_t kWalksTogether = 64;
constexpr int kTries = 16;

class Stepper {
 public:
  explicit Stepper(const WalkOptions& options)
      : options_(options),
        is_biased_(options.p != 1 || options.q != 1),
        largest_bias_(std::max({1 / options.p, 1.0, 1 / options.q})) {}

  int64_t Step(const WalkGraph& on, int64_t previous, int64_t node, RandomStream& random) {
    if (options_.stop_probability > 0 && random.Unit() < options_.stop_probability) return kNoNode;
    const Csr& graph = on.graph;
    const RowSpan row = CheckedRow(graph, node);
    if (row.size() == 0) return kNoNode;
    const auto degree = static_cast<uint32_t>(row.size());
    const bool is_biased = is_biased_ && previous != kNoNode;

    // Rejection sampling spares most steps a pass over the row. After kTries, the draw is direct.
    for (int i = 0; !on.probability && i < kTries; ++i) {
      const int64_t next = CheckedColumn(graph, row.begin + random.Below(degree));
      if (!is_biased || random.Unit() < Bias(graph, previous, next)) return next;
    }
    scratch_.Load(degree, [&](uint32_t index) {
      const int64_t position = row.begin + index;
      const double bias = is_biased ? Bias(graph, previous, CheckedColumn(graph, position)) : 1;
      if (!on.probability) return bias;
      return bias * CheckedWeight(*on.probability, EdgeIdAt(graph, position), "edge");
    });
    uint32_t index;
    if (scratch_.DrawWithReplacement(random, 1, &index) == 0) return kNoNode;
    return CheckedColumn(graph, row.begin + index);
  }

 private:
  // node2vec's bias for stepping to `next`, scaled to at most 1.
  double Bias(const Csr& graph, int64_t previous, int64_t next) const {
    if (next == previous) return 1 / options_.p / largest_bias_;
    const RowSpan row = CheckedRow(graph, next);
    const bool is_near =
        std::binary_search(graph.indices + row.begin, graph.indices + row.end, previous);
    return (is_near ? 1 : 1 / options_.q) / largest_bias_;
  }

  const WalkOptions& options_;
  const bool is_biased_;
  const double largest_bias_;
  WeightedRow scratch_;
};

void RandomWalk(const std::vector<WalkGraph>& graphs, const Array& starts,
                const WalkOptions& options, const Array& traces) {
  for (const WalkGraph& on : graphs) CheckIndptrEnds(on.graph);
  const int64_t num_starts = graphs[options.path[0]].graph.num_rows, width = traces.width();
  const Buffer<int64_t> nodes = ReadIdsBelow(starts, starts.rows(), num_starts);

  ParallelFor(nodes.size(), kGrain / 16 / width, [&](int64_t begin, int64_t end) {
    Stepper stepper(options);
    std::vector<RandomStream> streams;
    for (; begin < end; begin += kWalksTogether) {
      int64_t* const first = traces.As<int64_t>() + begin * width;
      streams.clear();
      for (int64_t walk = begin; walk < std::min(begin + kWalksTogether, end); ++walk) {
        streams.emplace_back(options.key, walk);
        first[(walk - begin) * width] = nodes[walk];
      }
      for (int64_t step = 0; step + 1 < width; ++step) {
        const WalkGraph& on = graphs[options.path[step % options.path.size()]];
        int64_t* at = first + step;
        for (RandomStream& random : streams) {
          const int64_t previous = step > 0 ? at[-1] : kNoNode;
          at[1] = *at == kNoNode ? kNoNode : stepper.Step(on, previous, *at, random);
          at += width;
        }
      }
    }
  });
}

const OnCpu kRandomWalk(mxdgl::RandomWalk, RandomWalk);

}  // namespace
}  // namespace mxdgl::cpu
