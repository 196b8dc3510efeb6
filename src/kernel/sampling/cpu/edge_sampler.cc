#include "kernel/sampling/cpu/edge_sampler.h"

#include <algorithm>

#include "kernel/core/cpu/edge_values.h"
#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr int64_t kRowsPerTask = 256;
constexpr int64_t kRowsAhead = 24;

}  // namespace

EdgeSampler::EdgeSampler(const Csr& graph, const EdgeDraw& draw) : graph_(graph), draw_(draw) {
  CheckIndptrEnds(graph);
  if (draw.probability) tables_.emplace(graph, *draw.probability);
  if (!draw.excluded) return;
  const Buffer<int64_t> ids = ReadIdsBelow(*draw.excluded, draw.excluded->rows(), kMaxLength);
  excluded_ = IdMap::OfFirst(ids, kMaxLength);
}

DrawnEdges EdgeSampler::Draw(const int64_t* rows, int64_t num_rows, int64_t fanout, uint64_t stream,
                             const int64_t* places) const {
  const bool replaces = draw_.replace && fanout >= 0;
  const int64_t limit = fanout < 0 ? kMaxLength : fanout;
  const Buffer<RowSpan> spans(num_rows);
  Buffer<int64_t> offsets(num_rows + 1);
  ParallelFor(num_rows, kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      __builtin_prefetch(graph_.indptr + rows[std::min(i + kRowsAhead, end - 1)]);
      const int64_t degree = (spans[i] = CheckedRow(graph_, rows[i])).size();
      offsets[i] = replaces ? (degree > 0) * fanout : std::min(degree, limit);
    }
  });
  CheckSampleSize(CountsToOffsets(offsets.data(), num_rows));

  const uint64_t key = RandomStream(draw_.key, stream).Next();
  Buffer<uint32_t> positions(offsets[num_rows]);
  Buffer<int64_t> indptr(num_rows + 1);
  ParallelFor(num_rows, kRowsPerTask, [&](int64_t i, int64_t end) {
    for (WeightedRow scratch; i < end; ++i) {
      uint32_t* drawn = &positions[offsets[i]];
      const auto capacity = static_cast<uint32_t>(offsets[i + 1] - offsets[i]);
      const auto first = static_cast<uint32_t>(spans[i].begin);
      const RandomStream random(key, places ? places[i] : i);
      const uint32_t count = DrawRow(random, rows[i], spans[i], capacity, replaces, scratch, drawn);
      for (uint32_t j = 0; j < count; ++j) drawn[j] += first;
      indptr[i] = count;
    }
  });
  if (!draw_.probability && !draw_.allowed && !excluded_)
    return {std::move(offsets), std::move(positions)};

  Buffer<uint32_t> packed(CountsToOffsets(indptr.data(), num_rows));
  ParallelFor(num_rows, kGrain / 4, [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      std::copy_n(&positions[offsets[i]], indptr[i + 1] - indptr[i], &packed[indptr[i]]);
    }
  });
  return {std::move(indptr), std::move(packed)};
}

uint32_t EdgeSampler::DrawRow(RandomStream random, int64_t node, RowSpan row, uint32_t count,
                              bool replaces, WeightedRow& scratch, uint32_t* out) const {
  const auto degree = static_cast<uint32_t>(row.size());
  const auto weight_at = [&](uint32_t index) { return WeightAt(row.begin + index); };
  if (!draw_.probability) {
    // Rejection sampling: a draw from the whole row that hits no excluded edge is a valid draw from
    // the allowed ones. So only a rejected row has to be read in full.
    for (uint32_t i = 0; replaces && i < count; ++i) out[i] = random.Below(degree);
    if (!replaces) DrawUniform(random, degree, count, out);
    if ((!excluded_ && !draw_.allowed) || std::all_of(out, out + count, weight_at)) return count;
  }
  uint32_t found = 0;
  if (tables_ && SuitsRejection(degree, count, replaces)) {
    const WeightTable& table = tables_->Of(node);
    if (table.total() == 0) return 0;
    const bool has_filters = excluded_ || draw_.allowed;
    found = DrawByRejection(
        count, replaces, out, [&] { return table.Draw(random); },
        [&](uint32_t index) { return !has_filters || weight_at(index) > 0; });
    if (found == count) return count;
  }
  scratch.Load(degree, weight_at);
  if (replaces) return found + scratch.DrawWithReplacement(random, count - found, out + found);
  if (!draw_.probability) return scratch.DrawDistinctUniformly(random, count, out);
  scratch.Remove(out, found);
  return found + scratch.DrawDistinct(random, count - found, out + found);
}

double EdgeSampler::WeightAt(int64_t position) const {
  const int64_t id = EdgeIdAt(graph_, position);
  if (excluded_ && excluded_->FindAny(id) != IdMap::kAbsent) return 0;
  if (draw_.allowed && CheckedWeight(*draw_.allowed, id, "edge") == 0) return 0;
  return draw_.probability ? CheckedWeight(*draw_.probability, id, "edge") : 1;
}

}  // namespace mxdgl::cpu
