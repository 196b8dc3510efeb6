#include "kernel/structure/batch.h"

#include <algorithm>

#include "kernel/core/cpu/checked_csr.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/structure/cpu/new_ids.h"

namespace mxdgl::cpu {
namespace {

// A block on the diagonal of a graph, with the ids that its edges span.
struct Piece {
  Piece(const Csr& graph, RowSpan rows, RowSpan columns, RowSpan ids)
      : graph(&graph), rows(rows), columns(columns), ids(ids) {
    if (rows.begin < 0 || rows.end < rows.begin || rows.end > graph.num_rows || columns.begin < 0 ||
        columns.end < columns.begin || columns.end > graph.num_cols) {
      Fail("the parts of ", graph.name, " must lie within its shape");
    }
    for (int64_t row = rows.begin; row < rows.end; ++row) CheckedRow(graph, row);
    if (rows.size() > 0) edges = {graph.indptr[rows.begin], graph.indptr[rows.end]};
  }

  const Csr* graph;
  RowSpan rows;
  RowSpan columns;
  RowSpan ids;
  RowSpan edges = {0, 0};
};

// Where a piece starts in a new graph.
struct Corner {
  int64_t row = 0;
  int64_t column = 0;
  int64_t edge = 0;
  uint64_t id = 0;

  Corner After(const Piece& piece) const {
    return {row + piece.rows.size(), column + piece.columns.size(), edge + piece.edges.size(),
            id + piece.ids.end - piece.ids.begin};
  }
};

// Copies the edges at `positions`, which are some of the piece's, to `slot` and on.
void CopyEdges(const Piece& piece, RowSpan positions, const Corner& at, int64_t slot, DType dtype,
               const CsrBuffers& out) {
  const Csr& graph = *piece.graph;
  for (int64_t i = 0; i < positions.size(); ++i) {
    const int64_t column = CheckedColumn(graph, positions.begin + i);
    if (column < piece.columns.begin || column >= piece.columns.end) {
      Fail("the edge at position ", positions.begin + i, " of ", graph.name, " joins two parts");
    }
    out.indices[slot + i] = column - piece.columns.begin + at.column;
  }
  if (!graph.has_weights()) {
    return CopyEdgeIds(graph, positions, at.id - piece.ids.begin,
                       static_cast<int64_t*>(out.values) + slot);
  }
  DispatchFloat(graph.dtype, [&](auto from) {
    DispatchFloat(dtype, [&](auto to) {
      const auto* weights = static_cast<const decltype(from)*>(graph.values);
      std::transform(weights + positions.begin, weights + positions.end,
                     static_cast<decltype(to)*>(out.values) + slot,
                     [](auto weight) { return Narrow<decltype(to)>(Widen(weight)); });
    });
  });
}

// Lays the pieces along a diagonal, which must have `shape` if that is given.
CsrBuffers Join(const std::vector<Piece>& pieces, DType dtype, const CsrAllocator& allocate,
                const Shape* shape = nullptr) {
  std::vector<Corner> corners(1);
  for (const Piece& piece : pieces) corners.push_back(corners.back().After(piece));
  const Corner end = corners.back();
  if (shape && *shape != Shape{end.row, end.column}) {
    Fail("the graphs add up to the shape ", ToString({end.row, end.column}), ", not to ",
         ToString(*shape));
  }
  const CsrBuffers out = allocate(end.edge);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const int64_t* indptr = pieces[i].graph->indptr + pieces[i].rows.begin;
    std::transform(indptr, indptr + pieces[i].rows.size(), out.indptr + corners[i].row,
                   [shift = corners[i].edge - pieces[i].edges.begin](auto x) { return x + shift; });
  }
  out.indptr[end.row] = end.edge;

  // Threads share out the edges and not the pieces, which may be few and large.
  ParallelFor(end.edge, 4 * kGrain, [&](int64_t slot, int64_t stop) {
    const auto is_before = [&](const Corner& corner) { return corner.edge <= slot; };
    size_t i =
        std::partition_point(corners.begin(), corners.end(), is_before) - corners.begin() - 1;
    for (; slot < stop; ++i) {
      const int64_t count = std::min(stop, corners[i + 1].edge) - slot;
      const int64_t first = pieces[i].edges.begin + slot - corners[i].edge;
      CopyEdges(pieces[i], {first, first + count}, corners[i], slot, dtype, out);
      slot += count;
    }
  });
  return out;
}

void BatchGraphs(const std::vector<Csr>& graphs, DType dtype, const CsrAllocator& allocate,
                 const Array& sizes) {
  std::vector<Piece> pieces;
  int64_t* size = sizes.As<int64_t>();
  for (const Csr& graph : graphs) {
    CheckIndptrEnds(graph);
    pieces.emplace_back(graph, RowSpan{0, graph.num_rows}, RowSpan{0, graph.num_cols},
                        RowSpan{0, NextEdgeId(graph)});
    *size++ = graph.num_rows, *size++ = graph.num_cols, *size++ = pieces.back().ids.end;
  }
  Join(pieces, dtype, allocate);
}

void TakeGraphs(const Csr& packed, const Array& starts, const Array& members, const Shape& shape,
                const CsrAllocator& allocate) {
  CheckIndptrEnds(packed);
  std::vector<Piece> pieces;
  for (const int64_t member : ReadIdsBelow(members, members.rows(), starts.rows() - 1)) {
    const int64_t *first = starts.As<int64_t>() + 3 * member, *last = first + 3;
    pieces.emplace_back(packed, RowSpan{first[0], last[0]}, RowSpan{first[1], last[1]},
                        RowSpan{first[2], last[2]});
  }
  Join(pieces, packed.dtype, allocate, &shape);
}

void Unbatch(const Csr& batch, const std::vector<BatchPart>& parts, const CsrAllocator& mapping) {
  CheckIndptrEnds(batch);
  std::vector<Piece> pieces;
  std::vector<int64_t> offsets(1);
  for (const BatchPart& part : parts) {
    pieces.emplace_back(batch, part.rows, part.columns, RowSpan{0, 0});
    offsets.push_back(offsets.back() + pieces.back().edges.size());
  }
  const CsrBuffers lists = mapping ? mapping(offsets.back()) : CsrBuffers{};
  if (mapping) {
    std::copy(offsets.begin(), offsets.end(), lists.indptr);
    FillBytes(lists.values, offsets.back(), 1);
  }
  for (size_t i = 0; i < parts.size(); ++i) {
    const CsrBuffers out = Join({pieces[i]}, batch.dtype, parts[i].allocate);
    int64_t* old_ids = mapping ? lists.indices + offsets[i] : nullptr;
    if (!batch.has_weights()) {
      RankIds(static_cast<int64_t*>(out.values), pieces[i].edges.size(), old_ids);
    } else if (old_ids) {
      CopyEdgeIds(batch, pieces[i].edges, 0, old_ids);
    }
  }
}

const OnCpu kBatchGraphs(mxdgl::BatchGraphs, BatchGraphs);
const OnCpu kTakeGraphs(mxdgl::TakeGraphs, TakeGraphs);
const OnCpu kUnbatch(mxdgl::Unbatch, Unbatch);

}  // namespace
}  // namespace mxdgl::cpu
