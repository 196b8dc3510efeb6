// A task takes one step of all its walks before the next, so that their reads of the graph overlap.
#include "kernel/sampling/random_walk.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/sampling/cpu/weight_tables.h"
#include "kernel/sampling/cpu/weighted_row.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kNoNode = -1;
constexpr int64_t kWalksTogether = 64;
constexpr int64_t kLeastTries = 16;

// The edges that a walk may take next.
struct Choice {
  int64_t Column(int64_t index) const { return CheckedColumn(on.graph, row.begin + index); }

  double Weight(int64_t index) const {
    if (!on.probability) return 1;
    return CheckedWeight(*on.probability, EdgeIdAt(on.graph, row.begin + index), "edge");
  }

  double total() const { return table ? table->total() : static_cast<double>(row.size()); }

  // Without node2vec's bias. Weights need a table.
  int64_t Draw(RandomStream& random) const {
    return Column(table ? table->Draw(random) : random.Below(static_cast<uint32_t>(row.size())));
  }

  const WalkGraph& on;
  RowSpan row;
  const WeightTable* table;
};

class Stepper {
 public:
  explicit Stepper(const WalkOptions& options)
      : stop_probability_(options.stop_probability),
        is_biased_(options.p != 1 || options.q != 1),
        return_bias_(1 / options.p),
        far_bias_(1 / options.q) {}

  int64_t Step(const WalkGraph& on, const std::optional<WeightTables>& tables, int64_t previous,
               int64_t node, RandomStream& random) {
    if (stop_probability_ > 0 && random.Unit() < stop_probability_) return kNoNode;
    const RowSpan row = CheckedRow(on.graph, node);
    const bool has_table = tables && row.size() >= kLeastTableSize;
    const Choice choice = {on, row, has_table ? &tables->Of(node) : nullptr};
    if (choice.total() == 0) return kNoNode;
    const bool is_biased = is_biased_ && previous != kNoNode;
    if (!tables || has_table) {
      const int64_t next = is_biased ? TryBiased(choice, previous, random) : choice.Draw(random);
      if (next != kNoNode) return next;
    }
    scratch_.Load(static_cast<uint32_t>(row.size()), [&](uint32_t i) {
      return choice.Weight(i) * (is_biased ? Bias(on.graph, previous, choice.Column(i)) : 1);
    });
    uint32_t index;
    return scratch_.DrawWithReplacement(random, 1, &index) ? choice.Column(index) : kNoNode;
  }

 private:
  // Rejection sampling, which gives up once it has cost as much as reading the row. The way back
  // may rise far above all other edges, so its excess is drawn apart, as in KnightKing (Yang et
  // al.).
  int64_t TryBiased(const Choice& choice, int64_t previous, RandomStream& random) const {
    const double low = std::min(1.0, far_bias_), high = std::max(1.0, far_bias_);
    double excess = 0;
    if (return_bias_ > high) {
      const int64_t* columns = choice.on.graph.indices + choice.row.begin;
      int64_t i = std::lower_bound(columns, columns + choice.row.size(), previous) - columns;
      for (; i < choice.row.size() && columns[i] == previous; ++i) {
        excess += (return_bias_ - high) * choice.Weight(i);
      }
    }
    for (int64_t tries = std::max(kLeastTries, choice.row.size()); tries > 0; --tries) {
      if (excess > 0 && random.Unit() * (excess + high * choice.total()) < excess) return previous;
      const int64_t next = choice.Draw(random);
      const double level = random.Unit() * high;
      if ((level < low && next != previous) || level < Bias(choice.on.graph, previous, next)) {
        return next;
      }
    }
    return kNoNode;
  }

  double Bias(const Csr& graph, int64_t previous, int64_t next) const {
    if (next == previous) return return_bias_;
    const RowSpan row = CheckedRow(graph, next);
    const bool is_near =
        std::binary_search(graph.indices + row.begin, graph.indices + row.end, previous);
    return is_near ? 1 : far_bias_;
  }

  const double stop_probability_;
  const bool is_biased_;
  const double return_bias_;
  const double far_bias_;
  WeightedRow scratch_;
};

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
        const int64_t on = options.path[step % options.path.size()];
        int64_t* at = first + step;
        for (RandomStream& random : streams) {
          const int64_t previous = step > 0 ? at[-1] : kNoNode;
          at[1] = *at == kNoNode ? kNoNode
                                 : stepper.Step(graphs[on], tables[on], previous, *at, random);
          at += width;
        }
      }
    }
  });
}

const OnCpu kRandomWalk(mxdgl::RandomWalk, RandomWalk);

}  // namespace
}  // namespace mxdgl::cpu
