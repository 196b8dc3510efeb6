#include "kernel/core/cuda/ids.h"
#include "kernel/core/faults.h"
#include "kernel/sampling/to_block.h"
#include "kernel/structure/cuda/id_map.h"
#include "kernel/structure/cuda/selection.h"

namespace mxdgl::cuda {
namespace {

void WriteBlock(const Csr& sampled, int64_t num_rows, const int64_t* columns, const Csr* parent,
                const CsrAllocator& allocate) {
  Selection selection = {num_rows, sampled.num_edges, sampled.indptr, columns, nullptr};
  if (!parent) return WriteWithNewIds(selection, allocate);

  const UntypedArray ids = {sampled.has_weights() ? nullptr : sampled.values, sampled.dtype};
  const Fault no_edge = Watch([ids, graph = *parent](int64_t i) {
    FailParentEdge(graph, ids.data ? FetchId(ids.data, ids.dtype, i) : i);
  });
  const int64_t limit = parent->num_edges;
  uint32_t* positions = Scratch<uint32_t>(sampled.num_edges);
  ForEach(sampled.num_edges, [=] __device__(int64_t i) {
    const int64_t position = ids.data ? ids.At<int64_t>(i) : i;
    if (position < 0 || position >= limit) no_edge.Raise(i);
    positions[i] = static_cast<uint32_t>(position);
  });
  RaiseFaults();
  selection.positions = positions;
  WriteWithParentValues(selection, *parent, allocate);
}

void CollectSources(const Array& first, const std::vector<Csr>& graphs,
                    const CsrAllocator& allocate) {
  int64_t count = 0;
  for (const Csr& graph : graphs) count += graph.num_edges;
  int64_t* columns = Scratch<int64_t>(count);
  int64_t* sources = Scratch<int64_t>(first.rows() + count);
  CopyItems(ReadIdsBelow(first, first.rows(), graphs[0].num_cols), first.rows(), sources);
  int64_t* next = columns;
  for (const Csr& csr : graphs) {
    const CheckedCsr graph = CheckIndptrEnds(csr);
    ForEach(graph.num_edges, [=] __device__(int64_t at) { next[at] = graph.Column(at); });
    next += graph.num_edges;
  }
  const int64_t size = NumberNodes(columns, count, sources, first.rows(), first.rows() + count);

  const CsrBuffers out = allocate(size);
  CopyItems(Upload<int64_t>({0, size}), 2, out.indptr);
  CopyItems(sources, size, out.indices);
  Stream::Current().Fill(out.values, size, 1);
}

void RelabelColumns(const Csr& sampled, const Array& sources, const Csr* parent,
                    const CsrAllocator& allocate) {
  const CheckedCsr graph = CheckIndptrEnds(sampled);
  const IdMap local_ids =
      IdMap::OfFirst(ReadIdsBelow(sources, sources.rows(), sampled.num_cols), sources.rows());
  const Fault absent = Watch([=](int64_t position) { FailSource(sources, sampled, position); });
  WriteBlock(sampled, sampled.num_rows, LocalColumns(graph, local_ids, absent), parent, allocate);
}

void CropBlock(const Csr& padded, int64_t num_rows, const Csr* parent,
               const CsrAllocator& allocate) {
  WriteBlock(padded, num_rows, padded.indices, parent, allocate);
}

const OnCuda kCollectSources(mxdgl::CollectSources, CollectSources);
const OnCuda kRelabelColumns(mxdgl::RelabelColumns, RelabelColumns);
const OnCuda kCropBlock(mxdgl::CropBlock, CropBlock);

}  // namespace
}  // namespace mxdgl::cuda
