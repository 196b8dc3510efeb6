#include "kernel/sampling/to_block.h"

#include <algorithm>
#include <numeric>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/id_map.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

// Writes the first `num_rows` rows of `sampled`, with the columns that `column_at` gives.
template <class ColumnAt>
void WriteBlock(const Csr& sampled, int64_t num_rows, const Csr* parent,
                const CsrAllocator& allocate, ColumnAt column_at) {
  const CsrBuffers out = allocate(sampled.num_edges);
  std::copy_n(sampled.indptr, num_rows + 1, out.indptr);
  ParallelFor(sampled.num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) out.indices[i] = column_at(i);
    if (!parent) {
      auto* ids = static_cast<int64_t*>(out.values);
      return std::iota(ids + begin, ids + end, begin);
    }
    Dispatch(parent->dtype, [&](auto type) {
      using T = decltype(type);
      for (int64_t i = begin; i < end; ++i) {
        const int64_t position = EdgeIdAt(sampled, i);
        if (position < 0 || position >= parent->num_edges) FailParentEdge(*parent, position);
        static_cast<T*>(out.values)[i] = static_cast<const T*>(parent->values)[position];
      }
    });
  });
}

void CollectSources(const Array& first, const std::vector<Csr>& graphs,
                    const CsrAllocator& allocate) {
  const Buffer<int64_t> known = ReadIdsBelow(first, first.rows(), graphs[0].num_cols);
  IdMap seen = IdMap::OfFirst(known, graphs[0].num_cols);
  int64_t most = known.size();
  for (const Csr& graph : graphs) most += graph.num_edges;
  const Buffer<int64_t> sources(most + 1);
  int64_t size = std::copy(known.begin(), known.end(), sources.data()) - sources.data();
  for (const Csr& graph : graphs) {
    CheckIndptrEnds(graph);
    const Buffer<int64_t> columns(graph.num_edges);
    ParallelFor(columns.size(), 2 * kGrain, [&](int64_t i, int64_t end) {
      for (; i < end; ++i) columns[i] = CheckedColumn(graph, i);
    });
    size = seen.Extend(columns.data(), columns.size(), sources.data(), size);
  }

  std::copy_n(sources.data(), size, AllocateList(allocate, size));
}

void RelabelColumns(const Csr& sampled, const Array& sources, const Csr* parent,
                    const CsrAllocator& allocate) {
  CheckIndptrEnds(sampled);
  const IdMap local_ids =
      IdMap::OfFirst(ReadIdsBelow(sources, sources.rows(), sampled.num_cols), sampled.num_cols);
  WriteBlock(sampled, sampled.num_rows, parent, allocate, [&](int64_t position) {
    const int32_t column = local_ids.Find(CheckedColumn(sampled, position));
    if (column == IdMap::kAbsent) FailSource(sources, sampled, position);
    return column;
  });
}

void CropBlock(const Csr& padded, int64_t num_rows, const Csr* parent,
               const CsrAllocator& allocate) {
  WriteBlock(padded, num_rows, parent, allocate,
             [columns = padded.indices](int64_t position) { return columns[position]; });
}

const OnCpu kCollectSources(mxdgl::CollectSources, CollectSources);
const OnCpu kRelabelColumns(mxdgl::RelabelColumns, RelabelColumns);
const OnCpu kCropBlock(mxdgl::CropBlock, CropBlock);

}  // namespace
}  // namespace mxdgl::cpu
