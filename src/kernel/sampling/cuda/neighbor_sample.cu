// The queue of a breadth-first search lists vertices in order of first appearance, which
// NumberNodes computes in parallel. A vertex is admitted if its number is below the limit.
#include <vector>

#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/sampling/cuda/edge_sampler.h"
#include "kernel/sampling/neighbor_sample.h"
#include "kernel/structure/cuda/selection.h"

namespace mxdgl::cuda {
namespace {

constexpr uint64_t kDropped = UINT64_MAX;

// The edges that a layer drew, each as the PairKey of its vertex and its position, or kDropped.
struct Hop {
  const uint64_t* edges;
  int64_t count;
};

struct Queue {
  int64_t* vertices;
  int64_t capacity;
  std::vector<int64_t> layer_starts;  // Ends with the queue's size.
};

// Draws the rows of the last layer, and admits what they reach to a new one.
Hop Expand(const WeightedGraph& source, int64_t fanout, uint64_t key, Queue& queue) {
  const int64_t size = queue.layer_starts.back(), first = queue.layer_starts.end()[-2];
  const int64_t* rows = queue.vertices + first;
  const int64_t num_rows = size - first, capacity = queue.capacity;
  const DrawnEdges drawn = DrawEdges(source, {rows, num_rows, fanout, false, key, true});
  uint64_t* edges = Scratch<uint64_t>(drawn.size);

  // A row's edges are admitted in storage order.
  const ScratchScope scope;
  uint64_t* keys = Scratch<uint64_t>(drawn.size);
  ForEach(drawn.size, [=] __device__(int64_t i) {
    keys[i] = PairKey(GroupOf(drawn.indptr, num_rows, i), drawn.positions[i]);
  });
  const uint64_t* sorted = Sort(keys, drawn.size, PairKey(num_rows, 0)).keys;
  int64_t* reached = Scratch<int64_t>(drawn.size);
  ForEach(drawn.size,
          [=] __device__(int64_t i) { reached[i] = source.graph.Column(sorted[i] & UINT32_MAX); });
  const int64_t found = NumberNodes(reached, drawn.size, queue.vertices, size, capacity);
  queue.layer_starts.push_back(Min(found, capacity));
  ForEach(drawn.size, [=] __device__(int64_t i) {
    edges[i] = reached[i] < capacity
                   ? PairKey(rows[sorted[i] >> 32], static_cast<uint32_t>(sorted[i]))
                   : kDropped;
  });
  return {edges, drawn.size};
}

// The queue is in `out.vertices`, which this sorts.
void WriteVertices(const Queue& queue, const CheckedWeights& probability, int64_t num_nodes,
                   const NeighborSampleOutputs& out) {
  const int64_t size = queue.layer_starts.back(), num_layers = queue.layer_starts.size() - 1;
  const int64_t* starts = Upload(queue.layer_starts);
  int64_t *vertices = out.vertices, *layers = out.layers;
  float* weights = out.weights;
  uint32_t* keys = Scratch<uint32_t>(size);
  ForEach(size, [=] __device__(int64_t i) { keys[i] = static_cast<uint32_t>(vertices[i]); });
  const Sorted<uint32_t> sorted = Sort(keys, size, static_cast<uint32_t>(num_nodes));
  ForEach(queue.capacity, [=] __device__(int64_t i) {
    const int64_t vertex = vertices[i] = i < size ? int64_t{sorted.keys[i]} : -1;
    if (layers) layers[i] = i < size ? GroupOf(starts, num_layers, sorted.indices[i]) : -1;
    if (weights) weights[i] = i < size ? static_cast<float>(probability.At(vertex, vertex)) : 0;
  });
}

void WriteEdges(const Csr& csr, const std::vector<Hop>& hops, const Queue& queue,
                const CsrAllocator& allocate) {
  int64_t count = 0;
  for (const Hop& hop : hops) count += hop.count;
  uint64_t *keys = Scratch<uint64_t>(count), *next = keys;
  for (const Hop& hop : hops) {
    CopyItems(hop.edges, hop.count, next);
    next += hop.count;
  }
  const uint64_t* sorted = Sort(keys, count, kDropped).keys;
  const int64_t *vertices = queue.vertices, *parent_columns = csr.indices;
  const int64_t size = queue.layer_starts.back();
  int64_t* indptr = Scratch<int64_t>(queue.capacity + 1);
  ForEach(queue.capacity + 1, [=] __device__(int64_t row) {
    indptr[row] = LowerBound(sorted, count, row < size ? PairKey(vertices[row], 0) : kDropped);
  });

  const int64_t num_edges = Fetch(indptr + queue.capacity);
  int64_t* columns = Scratch<int64_t>(num_edges);
  uint32_t* positions = Scratch<uint32_t>(num_edges);
  ForEach(num_edges, [=] __device__(int64_t i) {
    positions[i] = static_cast<uint32_t>(sorted[i]);
    columns[i] = parent_columns[positions[i]];
  });
  WriteWithParentValues({queue.capacity, num_edges, indptr, columns, positions}, csr, allocate);
}

int64_t NeighborSample(const Csr& csr, const Array* probability, const Array& seeds,
                       const NeighborSampleOptions& options, uint64_t key,
                       const NeighborSampleOutputs& out) {
  const ScratchScope scope;
  const CheckedCsr graph = CheckIndptrEnds(csr);
  const CheckedWeights by_vertex(probability, "vertex", [](int64_t vertex) { return vertex; });
  if (probability && csr.num_rows <= kAlwaysCheckedSize) {
    ForEach(csr.num_rows, [=] __device__(int64_t vertex) { by_vertex.At(vertex, vertex); });
  }
  const auto column_at = [csr](int64_t position) { return Fetch(csr.indices + position); };
  const WeightedGraph source = {graph, true, {probability, "vertex", column_at}, {}, {}};

  const int64_t capacity = options.max_num_vertices;
  const int64_t num_seeds = NumberNodes(ReadIdsBelow(seeds, seeds.rows(), csr.num_rows),
                                        seeds.rows(), out.vertices, 0, capacity);
  if (num_seeds > capacity) FailSeedCount(seeds, options);
  Queue queue = {out.vertices, capacity, {0, num_seeds}};
  std::vector<Hop> hops;
  while (static_cast<int64_t>(hops.size()) < options.num_hops &&
         queue.layer_starts.end()[-2] < queue.layer_starts.back()) {
    hops.push_back(Expand(source, options.num_neighbor, key, queue));
  }
  WriteVertices(queue, by_vertex, csr.num_rows, out);
  WriteEdges(csr, hops, queue, out.edges);
  return queue.layer_starts.back();
}

const OnCuda kNeighborSample(mxdgl::NeighborSample, NeighborSample);

}  // namespace
}  // namespace mxdgl::cuda
