// A thread draws a row uniformly. Rows that have weights, or whose draw hit an edge that is ruled
// out, are then listed in full with a thread for each entry, and draw from what is left.
// Long rows with weights first draw by rejection, as on the CPU.
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/sampling/cuda/edge_sampler.h"
#include "kernel/sampling/draw.h"
#include "kernel/sampling/sample_edges.h"

namespace mxdgl::cuda {
namespace {

// Row i may fill positions[offsets[i], offsets[i + 1]), and has filled counts[i] of them.
struct Results {
  // The room that is left for row i, and where it starts.
  __device__ uint32_t Limit(int64_t i) const {
    return static_cast<uint32_t>(offsets[i + 1] - offsets[i] - found[i]);
  }
  __device__ uint32_t* Of(int64_t i) const { return positions + offsets[i] + found[i]; }

  __device__ bool HasFound(int64_t i, int64_t position) const {
    for (int64_t j = 0; j < found[i]; ++j) {
      if (positions[offsets[i] + j] == position) return true;
    }
    return false;
  }

  const int64_t* offsets;
  uint32_t* positions;
  uint32_t* found;  // How many of them came from rejection sampling with weights.
  int64_t* counts;
  RandomStream* streams;  // Each row's random state, for its later draws.
};

// The entries of positive weight in the rows that were listed.
struct Candidates {
  __device__ RowSpan Of(int64_t i) const { return {ranks[listed[i]], ranks[listed[i + 1]]}; }

  const int64_t* listed;  // Where each row starts among all the entries.
  const int64_t* ranks;   // How many candidates come before each entry.
  int64_t size;
  uint32_t* owners;
  uint32_t* positions;
  double* weights;
};

// Rejection sampling: a draw from the whole row that hits no excluded edge is a valid draw from the
// allowed ones. Returns how many entries each row must list, which is 0 if it is done.
int64_t* DrawFromWholeRows(const WeightedGraph& source, const RowDraws& draws, Results results) {
  int64_t* unread = Scratch<int64_t>(draws.num_rows + 1);
  ForEach(draws.num_rows, [=] __device__(int64_t i) {
    RandomStream random(draws.key, draws.has_stream_per_row ? draws.rows[i] : i);
    const RowSpan row = source.graph.Row(draws.rows[i]);
    const uint32_t degree = static_cast<uint32_t>(row.size()), count = results.Limit(i);
    uint32_t* out = results.Of(i);
    bool is_done = !source.probability.is_given;
    if (is_done && !draws.replace) DrawUniform(random, degree, count, out);
    for (uint32_t j = 0; is_done && draws.replace && j < count; ++j) out[j] = random.Below(degree);
    for (uint32_t j = 0; is_done && j < count; ++j) {
      out[j] += static_cast<uint32_t>(row.begin);
      is_done = !source.has_filters() || source.WeightAt(out[j]) != 0;
    }
    results.counts[i] = is_done ? count : 0;
    results.streams[i] = random;
    unread[i] = is_done ? 0 : degree;
  });
  return unread;
}

void DrawFromLongRows(const WeightedGraph& source, const RowDraws& draws, Results results,
                      int64_t* unread) {
  const ScratchScope scope;
  const int64_t* starts = OffsetsOf(draws.num_rows, [=] __device__(int64_t i) -> int64_t {
    return SuitsRejection(unread[i], results.Limit(i), draws.replace) ? unread[i] : 0;
  });
  const int64_t size = Fetch(starts + draws.num_rows);
  double* weights = Scratch<double>(size);
  ForEach(size, [=] __device__(int64_t entry) {
    const int64_t i = GroupOf(starts, draws.num_rows, entry);
    const int64_t position = source.graph.indptr[draws.rows[i]] + entry - starts[i];
    weights[entry] = source.probability.At(source.graph.EdgeId(position), position);
  });
  ForEach(draws.num_rows, [=] __device__(int64_t i) {
    const int64_t degree = starts[i + 1] - starts[i], first = source.graph.indptr[draws.rows[i]];
    double* totals = weights + starts[i];
    const double total = InclusiveScan(totals, degree);
    if (total == 0) return;
    RandomStream random = results.streams[i];
    const uint32_t count = results.Limit(i);
    const uint32_t found = DrawByRejection(
        count, draws.replace, results.Of(i),
        [&] { return first + LowerBound(totals, degree - 1, DrawPoint(random, total)); },
        [&](uint32_t position) { return source.WeightAt(position) > 0; });
    results.counts[i] = results.found[i] = found;
    results.streams[i] = random;
    if (found == count) unread[i] = 0;
  });
}

Candidates ListCandidates(const WeightedGraph& source, const RowDraws& draws, Results results,
                          int64_t* listed) {
  CountsToOffsets(listed, draws.num_rows);
  const int64_t num_entries = Fetch(listed + draws.num_rows);
  const int64_t* ranks = OffsetsOf(num_entries, [=] __device__(int64_t entry) -> int64_t {
    const int64_t i = GroupOf(listed, draws.num_rows, entry);
    const int64_t position = source.graph.indptr[draws.rows[i]] + entry - listed[i];
    return source.WeightAt(position) > 0 && (draws.replace || !results.HasFound(i, position));
  });
  const int64_t size = Fetch(ranks + num_entries);
  const Candidates candidates = {
      listed, ranks, size, Scratch<uint32_t>(size), Scratch<uint32_t>(size), Scratch<double>(size)};
  ForEach(size, [=] __device__(int64_t rank) {
    const int64_t entry = GroupOf(ranks, num_entries, rank),
                  i = GroupOf(listed, draws.num_rows, entry);
    const int64_t position = source.graph.indptr[draws.rows[i]] + entry - listed[i];
    candidates.owners[rank] = static_cast<uint32_t>(i);
    candidates.positions[rank] = static_cast<uint32_t>(position);
    candidates.weights[rank] = source.WeightAt(position);
  });
  return candidates;
}

void DrawWithReplacement(const Candidates& candidates, int64_t num_rows, Results results) {
  ForEach(num_rows, [=] __device__(int64_t i) {
    const RowSpan span = candidates.Of(i);
    if (span.size() == 0) return;
    double* totals = candidates.weights + span.begin;
    const double total = InclusiveScan(totals, span.size());
    RandomStream random = results.streams[i];
    results.counts[i] += results.Limit(i);
    for (uint32_t j = 0; j < results.Limit(i); ++j) {
      const int64_t drawn = LowerBound(totals, span.size() - 1, random.Unit() * total);
      results.Of(i)[j] = candidates.positions[span.begin + drawn];
    }
  });
}

void DrawDistinctUniformly(const Candidates& candidates, int64_t num_rows, Results results) {
  ForEach(num_rows, [=] __device__(int64_t i) {
    const RowSpan span = candidates.Of(i);
    if (span.size() == 0) return;
    const uint32_t size = static_cast<uint32_t>(span.size()), count = Min(results.Limit(i), size);
    uint32_t* out = results.Of(i);
    RandomStream random = results.streams[i];
    DrawUniform(random, size, count, out);
    for (uint32_t j = 0; j < count; ++j) out[j] = candidates.positions[span.begin + out[j]];
    results.counts[i] = count;
  });
}

// A radix-sort key: an integer that orders as `value` does.
__device__ uint64_t SortKey(double value) {
  const auto bits = BitCast<uint64_t>(value);
  return bits >> 63 ? ~bits : bits | uint64_t{1} << 63;
}

// A segmented top-k: sorting by key and then stably by row puts each row's smallest keys first.
void DrawDistinct(const Candidates& candidates, int64_t num_rows, Results results) {
  const int64_t size = candidates.size;
  uint64_t* keys = Scratch<uint64_t>(size);
  ForEach(size, [=] __device__(int64_t rank) {
    const int64_t i = candidates.owners[rank];
    RandomStream random = results.streams[i].After(rank - candidates.Of(i).begin);
    keys[rank] = SortKey(LogExponentialKey(random, candidates.weights[rank]));
  });
  const uint32_t* by_key = Sort<uint64_t>(keys, size, UINT64_MAX).indices;
  uint32_t* owners = Scratch<uint32_t>(size);
  ForEach(size, [=] __device__(int64_t j) { owners[j] = candidates.owners[by_key[j]]; });
  const Sorted<uint32_t> by_row = Sort(owners, size, static_cast<uint32_t>(num_rows));

  int64_t* chosen = Scratch<int64_t>(size + 1);
  ForEach(size, [=] __device__(int64_t j) {
    const int64_t i = by_row.keys[j];
    chosen[by_key[by_row.indices[j]]] = j - candidates.Of(i).begin < results.Limit(i);
  });
  CountsToOffsets(chosen, size);
  ForEach(size, [=] __device__(int64_t rank) {
    const int64_t i = candidates.owners[rank];
    const RowSpan span = candidates.Of(i);
    const int64_t before = chosen[span.begin];
    if (rank == span.begin) results.counts[i] += chosen[span.end] - before;
    if (chosen[rank + 1] > chosen[rank])
      results.Of(i)[chosen[rank] - before] = candidates.positions[rank];
  });
}

DrawnEdges Packed(Results results, int64_t num_rows) {
  const int64_t* indptr = results.counts;
  CountsToOffsets(results.counts, num_rows);
  const int64_t size = Fetch(indptr + num_rows);
  uint32_t* positions = Scratch<uint32_t>(size);
  ForEach(size, [=] __device__(int64_t j) {
    const int64_t i = GroupOf(indptr, num_rows, j);
    positions[j] = results.positions[results.offsets[i] + j - indptr[i]];
  });
  return {indptr, positions, size};
}

}  // namespace

DrawnEdges DrawEdges(const WeightedGraph& source, const RowDraws& draws) {
  const int64_t num_rows = draws.num_rows;
  const int64_t* offsets = OffsetsOf(num_rows, [=] __device__(int64_t i) -> int64_t {
    const int64_t degree = source.graph.Row(draws.rows[i]).size();
    if (draws.replace) return degree > 0 ? draws.fanout : 0;
    return draws.fanout < 0 ? degree : Min(degree, draws.fanout);
  });
  const int64_t limit = Fetch(offsets + num_rows);
  CheckSampleSize(limit);
  const Results results = {offsets, Scratch<uint32_t>(limit), FilledScratch<uint32_t>(num_rows, 0),
                           Scratch<int64_t>(num_rows + 1), Scratch<RandomStream>(num_rows)};
  int64_t* unread = DrawFromWholeRows(source, draws, results);
  if (!source.probability.is_given && !source.has_filters())
    return {offsets, results.positions, limit};

  if (source.probability.is_given && !source.weighs_columns) {
    DrawFromLongRows(source, draws, results, unread);
  }
  {
    const ScratchScope scope;
    const Candidates candidates = ListCandidates(source, draws, results, unread);
    const auto draw = draws.replace                 ? DrawWithReplacement
                      : source.probability.is_given ? DrawDistinct
                                                    : DrawDistinctUniformly;
    draw(candidates, num_rows, results);
  }
  return Packed(results, num_rows);
}

}  // namespace mxdgl::cuda
