#include "kernel/core/cuda/ids.h"
#include "kernel/sampling/cuda/edge_sampler.h"
#include "kernel/sampling/sample_edges.h"

namespace mxdgl::cuda {
namespace {

WeightedGraph WithWeights(const Csr& csr, const EdgeDraw& draw) {
  WeightedGraph source = {CheckIndptrEnds(csr),
                          false,
                          CheckedWeights::ByEdgeId(csr, draw.probability),
                          CheckedWeights::ByEdgeId(csr, draw.allowed),
                          {}};
  if (draw.excluded) {
    const int64_t count = draw.excluded->rows();
    source.excluded = IdMap::OfFirst(ReadIdsBelow(*draw.excluded, count, kMaxLength), count);
  }
  return source;
}

DrawnEdges Draw(const WeightedGraph& source, const EdgeDraw& draw, const int64_t* rows,
                int64_t num_rows, int64_t fanout, uint64_t stream) {
  const uint64_t key = RandomStream(draw.key, stream).Next();
  return DrawEdges(source, {rows, num_rows, fanout, draw.replace && fanout >= 0, key, false});
}

void SampleEdges(const Csr& csr, const Array& rows, const EdgeDraw& draw, int64_t fanout,
                 uint64_t stream, const CsrAllocator& allocate) {
  const int64_t* ids = ReadIdsBelow(rows, rows.rows(), csr.num_rows);
  const WeightedGraph source = WithWeights(csr, draw);
  const DrawnEdges drawn = Draw(source, draw, ids, rows.rows(), fanout, stream);
  const CsrBuffers out = allocate(drawn.size);
  CopyItems(drawn.indptr, rows.rows() + 1, out.indptr);
  ForEach(drawn.size, [=] __device__(int64_t i) {
    out.indices[i] = source.graph.Column(drawn.positions[i]);
    static_cast<int64_t*>(out.values)[i] = source.graph.EdgeId(drawn.positions[i]);
  });
}

void SampleLayers(const Csr& csr, const Array& seeds, const EdgeDraw& draw,
                  const std::vector<SampledLayer>& layers, int64_t* nodes, int64_t* counts) {
  const WeightedGraph source = WithWeights(csr, draw);
  int64_t size = seeds.rows();
  CopyItems(ReadIdsBelow(seeds, size, csr.num_rows), size, nodes);
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    const ScratchScope scope;
    const DrawnEdges drawn = Draw(source, draw, nodes, size, layers[layer].fanout, layer);
    const CsrBuffers out = layers[layer].edges(drawn.size);
    ForEach(layers[layer].num_rows + 1,
            [=] __device__(int64_t row) { out.indptr[row] = drawn.indptr[Min(row, size)]; });
    ForEach(drawn.size, [=] __device__(int64_t i) {
      out.indices[i] = source.graph.Column(drawn.positions[i]);
      static_cast<uint32_t*>(out.values)[i] = drawn.positions[i];
    });
    size = NumberNodes(out.indices, drawn.size, nodes, size, size + drawn.size);
    Store(counts + layer, size);
  }
}

const OnCuda kSampleEdges(mxdgl::SampleEdges, SampleEdges);
const OnCuda kSampleLayers(mxdgl::SampleLayers, SampleLayers);

}  // namespace
}  // namespace mxdgl::cuda
