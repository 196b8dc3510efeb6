// Count, scan, fill. Rows draw positions only, and one flat loop then fetches what lies there, so
// that many reads of the parent are in flight at once.
#include "kernel/sample_edges.h"

#include <algorithm>
#include <optional>

#include "kernel/cpu/checked_csr.h"
#include "kernel/cpu/draw.h"
#include "kernel/cpu/edge_values.h"
#include "kernel/cpu/id_map.h"
#include "kernel/cpu/ids.h"
#include "kernel/cpu/threads.h"

namespace mxdgl {

using namespace cpu;

namespace {

constexpr int64_t kRowsPerTask = 256;
constexpr int64_t kAhead = 32;

class RowSampler {
 public:
  RowSampler(const Csr& graph, const EdgeDraw& draw)
      : graph_(graph), draw_(draw), replaces_(draw.replace && draw.fanout >= 0) {
    if (!draw.excluded) return;
    const Buffer<int64_t> ids = ReadIdsBelow(*draw.excluded, draw.excluded->rows(), kMaxLength);
    excluded_ = IdMap::OfFirst(ids, kMaxLength);
  }

  int64_t MostDrawn(int64_t degree) const {
    if (replaces_ && degree > 0) return draw_.fanout;
    return draw_.fanout < 0 ? degree : std::min(degree, draw_.fanout);
  }

  // Writes indices into the row, and returns how many.
  uint32_t Draw(RandomStream random, RowSpan row, WeightedRow& scratch, uint32_t* out) const {
    const auto degree = static_cast<uint32_t>(row.size());
    const auto count = static_cast<uint32_t>(MostDrawn(degree));
    const auto weight_at = [&](uint32_t index) { return WeightAt(row.begin + index); };
    if (!draw_.probability) {
      // Given that it hit nothing excluded, a draw from the whole row is a draw from the allowed
      // part. So only an unlucky row has to be read in full.
      for (uint32_t i = 0; replaces_ && i < count; ++i) out[i] = random.Below(degree);
      if (!replaces_) DrawUniform(random, degree, count, out);
      if ((!excluded_ && !draw_.allowed) || std::all_of(out, out + count, weight_at)) return count;
    }
    scratch.Load(degree, weight_at);
    if (replaces_) return scratch.DrawWithReplacement(random, count, out);
    return draw_.probability ? scratch.DrawDistinct(random, count, out)
                             : scratch.DrawDistinctEvenly(random, count, out);
  }

 private:
  double WeightAt(int64_t position) const {
    const int64_t id = EdgeIdAt(graph_, position);
    if (excluded_ && id >= 0 && id < kMaxLength && excluded_->Find(id) != IdMap::kAbsent) return 0;
    if (draw_.allowed && CheckedWeight(*draw_.allowed, id, "edge") == 0) return 0;
    return draw_.probability ? CheckedWeight(*draw_.probability, id, "edge") : 1;
  }

  const Csr& graph_;
  const EdgeDraw& draw_;
  const bool replaces_;
  std::optional<IdMap> excluded_;
};

}  // namespace

void SampleEdges(const Csr& graph, const Array& rows, const EdgeDraw& draw,
                 const CsrAllocator& allocate) {
  CheckFrame(graph);
  const int64_t num_rows = rows.rows();
  const Buffer<int64_t> row_ids = ReadIdsBelow(rows, num_rows, graph.num_rows);
  const RowSampler sampler(graph, draw);

  const Buffer<RowSpan> spans(num_rows);
  const Buffer<int64_t> room(num_rows + 1);
  ParallelFor(num_rows, kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      spans[i] = CheckedRow(graph, row_ids[i]);
      room[i] = sampler.MostDrawn(spans[i].size());
    }
  });
  if (CountsToOffsets(room.data(), num_rows) > kMaxLength) {
    Fail("a sample must have at most ", kMaxLength, " edges, but fanout allows ", room[num_rows]);
  }

  Buffer<uint32_t> positions(room[num_rows]);
  const Buffer<int64_t> indptr(num_rows + 1);
  ParallelFor(num_rows, kRowsPerTask, [&](int64_t i, int64_t end) {
    for (WeightedRow scratch; i < end; ++i) {
      uint32_t* drawn = &positions[room[i]];
      indptr[i] = sampler.Draw(RandomStream(draw.key, i), spans[i], scratch, drawn);
      for (int64_t j = 0; j < indptr[i]; ++j) drawn[j] += static_cast<uint32_t>(spans[i].begin);
    }
  });

  const int64_t num_edges = CountsToOffsets(indptr.data(), num_rows);
  if (num_edges < positions.size()) {
    Buffer<uint32_t> packed(num_edges);
    ParallelFor(num_rows, kGrain / 4, [&](int64_t i, int64_t end) {
      for (; i < end; ++i) {
        std::copy_n(&positions[room[i]], indptr[i + 1] - indptr[i], &packed[indptr[i]]);
      }
    });
    positions = std::move(packed);
  }

  const CsrBuffers out = allocate(num_edges);
  std::copy(indptr.begin(), indptr.end(), out.indptr);
  const int64_t value_bytes = graph.has_weights() ? 0 : SizeOf(graph.dtype);
  ParallelFor(num_edges, kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const int64_t ahead = positions[std::min(i + kAhead, end - 1)];
      __builtin_prefetch(graph.indices + ahead);
      __builtin_prefetch(static_cast<const char*>(graph.values) + ahead * value_bytes);
      out.indices[i] = CheckedColumn(graph, positions[i]);
      static_cast<int64_t*>(out.values)[i] = EdgeIdAt(graph, positions[i]);
    }
  });
}

}  // namespace mxdgl
