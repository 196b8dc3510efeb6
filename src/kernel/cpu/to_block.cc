#include "kernel/to_block.h"

#include <algorithm>
#include <numeric>

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/edge_values.h"
#include "kernel/cpu/id_map.h"
#include "kernel/cpu/ids.h"
#include "kernel/cpu/threads.h"

namespace mxdgl {

using namespace cpu;

void CollectSources(const Array& first, const std::vector<Csr>& graphs,
                    const CsrAllocator& allocate) {
  const int64_t universe = graphs[0].num_cols;
  int64_t most = first.rows();
  for (const Csr& graph : graphs) most += graph.num_edges;
  most = std::min(most, first.rows() + universe);

  const Buffer<int64_t> known = ReadIdsBelow(first, first.rows(), universe);
  IdMap seen = IdMap::OfFirst(known, universe, most);
  const Buffer<int32_t> others(most - known.size() + 1);
  int64_t num_others = 0;
  for (const Csr& graph : graphs) {
    for (int64_t position = 0; position < graph.num_edges; ++position) {
      // Whether a column is new is unpredictable, so it is written first and then kept or not.
      const int64_t column = CheckedColumn(graph, position);
      others[num_others] = static_cast<int32_t>(column);
      num_others += seen.Mark(column);
    }
  }

  const int64_t size = known.size() + num_others;
  const CsrBuffers out = allocate(size);
  out.indptr[0] = 0, out.indptr[1] = size;
  std::copy_n(others.data(), num_others, std::copy(known.begin(), known.end(), out.indices));
  std::fill_n(static_cast<int8_t*>(out.values), size, 1);
}

void RelabelColumns(const Csr& sampled, const Array& sources, const Csr* parent,
                    const CsrAllocator& allocate) {
  CheckFrame(sampled);
  const IdMap local_ids =
      IdMap::OfFirst(ReadIdsBelow(sources, sources.rows(), sampled.num_cols), sampled.num_cols);
  const CsrBuffers out = allocate(sampled.num_edges);
  std::copy_n(sampled.indptr, sampled.num_rows + 1, out.indptr);
  ParallelFor(sampled.num_edges, kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      out.indices[i] = local_ids.Find(CheckedColumn(sampled, i));
      if (out.indices[i] == IdMap::kAbsent) {
        Fail(sources.name, " must hold every column, but lacks ", sampled.indices[i]);
      }
    }
    if (!parent) {
      auto* ids = static_cast<int64_t*>(out.values);
      return std::iota(ids + begin, ids + end, begin);
    }
    Dispatch(parent->dtype, [&](auto type) {
      using T = decltype(type);
      for (int64_t i = begin; i < end; ++i) {
        const int64_t position = EdgeIdAt(sampled, i);
        if (position < 0 || position >= parent->num_edges) {
          Fail(parent->name, " has no edge ", position);
        }
        static_cast<T*>(out.values)[i] = static_cast<const T*>(parent->values)[position];
      }
    });
  });
}

}  // namespace mxdgl
