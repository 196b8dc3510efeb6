// A layer's rows are drawn in parallel, each from its own vertex's stream. Admission then goes
// through them in queue order, since that order decides which vertices fit in max_num_vertices.
#include "kernel/sampling/neighbor_sample.h"

#include <algorithm>
#include <vector>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/sampling/cpu/weighted_row.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/selection.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRowsPerTask = 256;

class BfsSampler {
 public:
  BfsSampler(const Csr& graph, const Array* probability, const NeighborSampleOptions& options,
             uint64_t key)
      : graph_(graph),
        probability_(probability),
        options_(options),
        key_(key),
        admitted_(graph.num_rows, 0) {}

  void Run(const Array& seeds) {
    ExpectUpTo(seeds.rows());
    for (const int64_t seed : ReadIdsBelow(seeds, seeds.rows(), graph_.num_rows)) {
      if (!Admit(seed, 0)) FailSeedCount(seeds, options_);
    }
    int64_t begin = 0;
    for (int64_t layer = 0; layer < options_.num_hops && begin < size(); ++layer) {
      const int64_t end = size();
      Expand(begin, end, layer + 1);
      begin = end;
    }
  }

  void Write(const NeighborSampleOutputs& out) {
    std::sort(queue_.begin(), queue_.end(), [](auto& a, auto& b) { return a.id < b.id; });
    const int64_t num_rows = options_.max_num_vertices;
    Selection selection = {Buffer<int64_t>(num_rows + 1), Buffer<SelectedEdge>(edges_.size())};
    SelectedEdge* next = selection.edges.data();
    for (int64_t row = 0; row < num_rows; ++row) {
      const Vertex vertex = row < size() ? queue_[row] : Vertex{-1, -1};
      out.vertices[row] = vertex.id;
      if (out.layers) out.layers[row] = vertex.layer;
      if (out.weights)
        out.weights[row] = row < size() ? CheckedWeight(*probability_, vertex.id, "vertex") : 0;
      selection.indptr[row] = next - selection.edges.data();
      next =
          std::copy(edges_.begin() + vertex.edges.begin, edges_.begin() + vertex.edges.end, next);
    }
    selection.indptr[num_rows] = selection.edges.size();
    WriteWithParentValues(selection, graph_, out.edges);
  }

  int64_t size() const { return queue_.size(); }

 private:
  struct Vertex {
    int64_t id;
    int64_t layer;
    RowSpan edges = {0, 0};  // In `edges_`.
  };

  void ExpectUpTo(int64_t candidates) {
    admitted_.Reserve(std::min(size() + candidates, options_.max_num_vertices));
  }

  // Whether `id` is in the sample, after queueing it if it is new and there is room.
  bool Admit(int64_t id, int64_t layer) {
    if (size() == options_.max_num_vertices) return admitted_.Find(id) != IdMap::kAbsent;
    if (admitted_.Insert(id, static_cast<int32_t>(size())) == size()) queue_.push_back({id, layer});
    return true;
  }

  // Draws the rows of queue_[first, last), and admits what they reach to `layer`.
  void Expand(int64_t first, int64_t last, int64_t layer) {
    const int64_t num_rows = last - first;
    Buffer<int64_t> offsets(num_rows + 1);
    ParallelFor(num_rows, kGrain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t degree = CheckedRow(graph_, queue_[first + i].id).size();
        offsets[i] = options_.num_neighbor < 0 ? degree : std::min(degree, options_.num_neighbor);
      }
    });
    const Buffer<SelectedEdge> drawn(CountsToOffsets(offsets.data(), num_rows));
    const Buffer<uint32_t> counts(num_rows);
    ParallelFor(num_rows, kRowsPerTask, [&](int64_t begin, int64_t end) {
      Scratch scratch;
      for (int64_t i = begin; i < end; ++i) {
        const auto fanout = static_cast<uint32_t>(offsets[i + 1] - offsets[i]);
        counts[i] = DrawRow(queue_[first + i].id, fanout, scratch, &drawn[offsets[i]]);
      }
    });

    ExpectUpTo(drawn.size());
    for (int64_t i = 0; i < num_rows; ++i) {
      const int64_t row_start = edges_.size();
      std::copy_if(&drawn[offsets[i]], &drawn[offsets[i] + counts[i]], std::back_inserter(edges_),
                   [&](SelectedEdge edge) { return Admit(edge.column, layer); });
      queue_[first + i].edges = {row_start, static_cast<int64_t>(edges_.size())};
    }
  }

  struct Scratch {
    std::vector<uint32_t> indices;
    WeightedRow weighted;
  };

  uint32_t DrawRow(int64_t vertex, uint32_t fanout, Scratch& scratch, SelectedEdge* out) const {
    const RowSpan row = CheckedRow(graph_, vertex);
    const auto degree = static_cast<uint32_t>(row.size());
    RandomStream random(key_, vertex);
    scratch.indices.resize(fanout);
    uint32_t count = fanout;
    if (probability_) {
      const auto weight_at = [&](uint32_t index) {
        return CheckedWeight(*probability_, CheckedColumn(graph_, row.begin + index), "vertex");
      };
      count = scratch.weighted.Load(degree, weight_at)
                  .DrawDistinct(random, fanout, scratch.indices.data());
    } else {
      DrawUniform(random, degree, fanout, scratch.indices.data());
    }
    std::sort(scratch.indices.begin(), scratch.indices.begin() + count);
    for (uint32_t i = 0; i < count; ++i) {
      const int64_t position = row.begin + scratch.indices[i];
      out[i] = {static_cast<uint32_t>(CheckedColumn(graph_, position)),
                static_cast<uint32_t>(position)};
    }
    return count;
  }

  const Csr& graph_;
  const Array* probability_;
  NeighborSampleOptions options_;
  uint64_t key_;
  IdMap admitted_;
  std::vector<Vertex> queue_;
  std::vector<SelectedEdge> edges_;
};

int64_t NeighborSample(const Csr& graph, const Array* probability, const Array& seeds,
                       const NeighborSampleOptions& options, uint64_t key,
                       const NeighborSampleOutputs& out) {
  CheckIndptrEnds(graph);
  if (probability && graph.num_rows <= kAlwaysCheckedSize) {
    for (int64_t vertex = 0; vertex < graph.num_rows; ++vertex)
      CheckedWeight(*probability, vertex, "vertex");
  }
  BfsSampler sampler(graph, probability, options, key);
  sampler.Run(seeds);
  sampler.Write(out);
  return sampler.size();
}

const OnCpu kNeighborSample(mxdgl::NeighborSample, NeighborSample);

}  // namespace
}  // namespace mxdgl::cpu
