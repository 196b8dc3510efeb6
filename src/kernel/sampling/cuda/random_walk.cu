// A thread takes one whole walk. For a given key, it is the CPU's walk.
#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/kept.h"
#include "kernel/sampling/cuda/checked_weights.h"
#include "kernel/sampling/draw.h"
#include "kernel/sampling/latest_weights.h"
#include "kernel/sampling/walk_step.h"

namespace mxdgl::cuda {
namespace {

struct CheckedWalkGraph {
  CheckedCsr graph;
  CheckedWeights probability;
  const double* totals;  // With weights, each row's running totals.
};

// See walk_step.h.
struct Neighbors {
  __device__ int64_t size() const { return row.size(); }
  __device__ int64_t Column(int64_t index) const { return on.graph.Column(row.begin + index); }

  __device__ double Weight(int64_t index) const {
    const int64_t position = row.begin + index;
    return on.probability.is_given ? on.probability.At(on.graph.EdgeId(position), position) : 1;
  }

  __device__ bool has_fast_draw() const { return !on.totals || size() >= kMinTableSize; }

  __device__ double total() const {
    return on.totals ? on.totals[row.end - 1] : static_cast<double>(size());
  }

  __device__ int64_t Draw(RandomStream& random) const {
    if (!on.totals) return random.Below(static_cast<uint32_t>(size()));
    return LowerBound(on.totals + row.begin, size() - 1, DrawPoint(random, total()));
  }

  // A thread has no room for a row's weights, so it works them out twice.
  template <class WeightAt>
  __device__ int64_t DrawByScan(RandomStream& random, WeightAt weight_at) const {
    double all = 0;
    for (int64_t i = 0; i < size(); ++i) all += weight_at(i);
    if (all == 0) return -1;
    const double point = random.Unit() * all;
    int64_t drawn = -1;
    double sum = 0;
    for (int64_t i = 0; i < size() && (drawn < 0 || sum < point); ++i) {
      const double weight = weight_at(i);
      if (weight > 0) sum += weight, drawn = i;
    }
    return drawn;
  }

  __device__ int64_t Find(int64_t column) const {
    return LowerBound(on.graph.indices + row.begin, size(), column);
  }

  __device__ Neighbors At(int64_t node) const { return {on, on.graph.Row(node)}; }

  const CheckedWalkGraph& on;
  RowSpan row;
};

const double* RunningTotals(const CheckedCsr& graph, const CheckedWeights& probability) {
  double* totals = Scratch<double>(graph.num_edges);
  ForEach(graph.num_edges,
          [=] __device__(int64_t at) { totals[at] = probability.At(graph.EdgeId(at), at); });
  ForEach(graph.num_rows, [=] __device__(int64_t node) {
    const RowSpan row = graph.Row(node);
    InclusiveScan(totals + row.begin, row.size());
  });
  return totals;
}

// `held` keeps the totals alive, should another call bring other weights meanwhile.
CheckedWalkGraph Prepare(const WalkGraph& on, std::shared_ptr<KeptArray<double>>& held) {
  CheckedWalkGraph checked = {CheckIndptrEnds(on.graph), {}, nullptr};
  if (!on.probability) return checked;
  checked.probability = CheckedWeights::ByEdgeId(on.graph, &*on.probability);
  const auto add_up = [&] { return RunningTotals(checked.graph, checked.probability); };
  if (checked.graph.kept && on.probability->prepared) {
    held = ForLatestWeights(on.graph, *on.probability, [&] {
      const ScratchScope scope;
      return std::make_shared<KeptArray<double>>(add_up(), on.graph.num_edges);
    });
  }
  checked.totals = held && held->data() ? held->data() : add_up();
  return checked;
}

void RandomWalk(const std::vector<WalkGraph>& graphs, const Array& starts,
                const WalkOptions& options, const Array& traces) {
  std::vector<std::shared_ptr<KeptArray<double>>> held(graphs.size());
  std::vector<CheckedWalkGraph> all, steps;
  for (size_t i = 0; i < graphs.size(); ++i) all.push_back(Prepare(graphs[i], held[i]));
  for (const int64_t i : options.path) steps.push_back(all[i]);
  const int64_t* nodes = ReadIdsBelow(starts, starts.rows(), steps[0].graph.num_rows);

  const CheckedWalkGraph* path = Upload(steps);
  const int64_t period = steps.size(), width = traces.width();
  const Stepper stepper(options);
  const uint64_t key = options.key;
  int64_t* out = traces.As<int64_t>();
  ForEach(starts.rows(), [=] __device__(int64_t walk) {
    RandomStream random(key, walk);
    int64_t previous = kNoNode, node = out[walk * width] = nodes[walk];
    for (int64_t step = 0; step + 1 < width; ++step) {
      const CheckedWalkGraph& on = path[step % period];
      const int64_t next = node == kNoNode || stepper.Stops(random)
                               ? kNoNode
                               : stepper.Step(Neighbors{on, on.graph.Row(node)}, previous, random);
      previous = node;
      node = out[walk * width + step + 1] = next;
    }
  });
  RaiseFaults();  // It waits, so that `held` outlasts the kernel.
}

const OnCuda kRandomWalk(mxdgl::RandomWalk, RandomWalk);

}  // namespace
}  // namespace mxdgl::cuda
