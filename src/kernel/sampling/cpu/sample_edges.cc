#include "kernel/sampling/sample_edges.h"

#include <algorithm>

#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/sampling/cpu/edge_sampler.h"

namespace mxdgl::cpu {
namespace {

void SampleEdges(const Csr& graph, const Array& rows, const EdgeDraw& draw, int64_t fanout,
                 uint64_t stream, const CsrAllocator& allocate) {
  const Buffer<int64_t> ids = ReadIdsBelow(rows, rows.rows(), graph.num_rows);
  const DrawnEdges drawn = EdgeSampler(graph, draw).Draw(ids.data(), ids.size(), fanout, stream);
  const CsrBuffers out = allocate(drawn.positions.size());
  std::copy(drawn.indptr.begin(), drawn.indptr.end(), out.indptr);
  const int64_t value_bytes = graph.has_weights() ? 0 : SizeOf(graph.dtype);
  ParallelFor(drawn.positions.size(), kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const int64_t ahead = drawn.positions[std::min(i + kEdgesAhead, end - 1)];
      __builtin_prefetch(graph.indices + ahead);
      __builtin_prefetch(static_cast<const char*>(graph.values) + ahead * value_bytes);
      out.indices[i] = CheckedColumn(graph, drawn.positions[i]);
      static_cast<int64_t*>(out.values)[i] = EdgeIdAt(graph, drawn.positions[i]);
    }
  });
}

void SampleLayers(const Csr& graph, const Array& seeds, const EdgeDraw& draw,
                  const std::vector<SampledLayer>& layers, int64_t* nodes, int64_t* counts) {
  const EdgeSampler sampler(graph, draw);
  const Buffer<int64_t> known = ReadIdsBelow(seeds, seeds.rows(), graph.num_rows);
  IdMap local_ids = IdMap::OfFirst(known, graph.num_rows);
  int64_t size = std::copy(known.begin(), known.end(), nodes) - nodes;

  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const DrawnEdges drawn = sampler.Draw(nodes, size, layers[layer].fanout, layer);
    const int64_t num_edges = drawn.positions.size();
    const CsrBuffers out = layers[layer].edges(num_edges);
    int64_t* padding = std::copy(drawn.indptr.begin(), drawn.indptr.end(), out.indptr);
    std::fill_n(padding, layers[layer].num_rows - size, num_edges);
    ParallelFor(num_edges, kGrain / 4, [&](int64_t i, int64_t end) {
      std::copy(&drawn.positions[i], &drawn.positions[end], static_cast<int32_t*>(out.values) + i);
      for (; i < end; ++i) {
        __builtin_prefetch(graph.indices + drawn.positions[std::min(i + kEdgesAhead, end - 1)]);
        out.indices[i] = CheckedColumn(graph, drawn.positions[i]);
      }
    });
    counts[layer] = size = local_ids.Extend(out.indices, num_edges, nodes, size);
  }
}

const OnCpu kSampleEdges(mxdgl::SampleEdges, SampleEdges);
const OnCpu kSampleLayers(mxdgl::SampleLayers, SampleLayers);

}  // namespace
}  // namespace mxdgl::cpu
