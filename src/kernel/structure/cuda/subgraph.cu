// A thread takes one entry of the listed rows, so that a hub is spread like any other row.
#include "kernel/core/cuda/checked_csr.h"
#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/structure/cuda/id_map.h"
#include "kernel/structure/cuda/selection.h"
#include "kernel/structure/subgraph.h"

namespace mxdgl::cuda {
namespace {

// The entries of some rows, end to end.
struct Entries {
  struct Entry {
    int64_t row;
    int64_t column;  // Or IdMap::kAbsent.
    int64_t position;
  };

  __device__ Entry operator[](int64_t i) const {
    const int64_t row = GroupOf(offsets, size, i);
    const int64_t position = graph.indptr[rows[row]] + i - offsets[row];
    return {row, local_ids.Find(graph.Column(position)), position};
  }

  CheckedCsr graph;
  const int64_t* rows;
  int64_t size;
  const int64_t* offsets;
  IdMap local_ids;
};

void Subgraph(const Csr& csr, const Array& vertices, const CsrAllocator& subgraph,
              const CsrAllocator& mapping) {
  const ScratchScope scope;
  const CheckedCsr graph = CheckIndptrEnds(csr);
  const int64_t size = vertices.rows();
  const int64_t* rows = ReadIdsBelow(vertices, size, graph.num_rows);
  const IdMap local_ids = IdMap::OfDistinct(rows, size, vertices.name);
  const int64_t* offsets =
      OffsetsOf(size, [=] __device__(int64_t i) -> int64_t { return graph.Row(rows[i]).size(); });
  const Entries entries = {graph, rows, size, offsets, local_ids};
  const int64_t num_entries = Fetch(offsets + size);

  const int64_t* places = OffsetsOf(num_entries, [=] __device__(int64_t i) -> int64_t {
    return entries[i].column != IdMap::kAbsent;
  });
  const int64_t num_edges = Fetch(places + num_entries);
  uint64_t* keys = Scratch<uint64_t>(num_edges);
  uint32_t* unsorted = Scratch<uint32_t>(num_edges);
  ForEach(num_entries, [=] __device__(int64_t i) {
    if (places[i] == places[i + 1]) return;
    const Entries::Entry entry = entries[i];
    keys[places[i]] = entry.row * size + entry.column;
    unsorted[places[i]] = static_cast<uint32_t>(entry.position);
  });

  const Sorted<uint64_t> sorted = Sort<uint64_t>(keys, num_edges, size * size);
  int64_t* indptr = Scratch<int64_t>(size + 1);
  int64_t* columns = Scratch<int64_t>(num_edges);
  uint32_t* positions = Scratch<uint32_t>(num_edges);
  ForEach(size + 1, [=] __device__(int64_t row) { indptr[row] = places[offsets[row]]; });
  ForEach(num_edges, [=] __device__(int64_t i) {
    columns[i] = sorted.keys[i] % size;
    positions[i] = unsorted[sorted.indices[i]];
  });
  const Selection selection = {size, num_edges, indptr, columns, positions};
  WriteWithNewIds(selection, subgraph);
  if (mapping) WriteWithParentValues(selection, csr, mapping);
}

const OnCuda kSubgraph(mxdgl::Subgraph, Subgraph);

}  // namespace
}  // namespace mxdgl::cuda
