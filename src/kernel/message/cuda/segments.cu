#include <numeric>
#include <vector>

#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/numbers.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/core/faults.h"
#include "kernel/message/segments.h"

namespace mxdgl::cuda {
namespace {

int64_t TotalOnHost(const Array& lengths) {
  std::vector<int64_t> counts(lengths.rows());
  Device::Read(counts.data(), ReadIds(lengths, 0, lengths.rows()), counts.size() * sizeof(int64_t));
  return std::reduce(counts.begin(), counts.end());
}

const int64_t* SegmentOffsets(const Array& lengths, const Array& rows) {
  const int64_t count = lengths.rows(), num_rows = rows.rows();
  if (count == 0) CheckTotalLength(lengths, rows, 0);
  const int64_t* counts = ReadIds(lengths, 0, count);
  const Fault bad_length = Watch([lengths, rows](int64_t i) {
    FailLength(lengths, rows, FetchId(lengths.data, lengths.dtype, i), i);
  });
  const Fault bad_total =
      Watch([lengths, rows](int64_t) { CheckTotalLength(lengths, rows, TotalOnHost(lengths)); });
  int64_t* offsets = OffsetsOf(count, [=] __device__(int64_t i) -> int64_t {
    if (counts[i] >= 0 && counts[i] <= num_rows) return counts[i];
    bad_length.Raise(i);
    return 0;
  });
  // Whatever the lengths, the offsets rise from 0 to the number of rows.
  ForEach(count + 1, [=] __device__(int64_t i) {
    if (i == count && offsets[i] != num_rows) bad_total.Raise(0);
    offsets[i] = i == count ? num_rows : Min(offsets[i], num_rows);
  });
  return offsets;
}

// Each row counts those that rank before it, and most stop early, at k.
void RankRows(const Csr& segments, const Array& rows, int64_t k, int64_t* places) {
  const UntypedArray values = {rows.data, rows.dtype};
  const int64_t *offsets = segments.indptr, count = segments.num_rows, width = rows.width();
  ForEach(rows.rows(), [=] __device__(int64_t row) {
    const auto key = [&](int64_t i) { return values.At<double>((i + 1) * width - 1); };
    const int64_t segment = GroupOf(offsets, count, row);
    int64_t rank = 0;
    for (int64_t i = offsets[segment]; i < offsets[segment + 1] && rank < k; ++i)
      rank += RanksBefore(key(i), i, key(row), row);
    places[row] = rank < k ? segment * k + rank : count * k;
  });
}

const OnCuda kSegmentOffsets(mxdgl::SegmentOffsets, SegmentOffsets);
const OnCuda kRankRows(mxdgl::RankRows, RankRows);

}  // namespace
}  // namespace mxdgl::cuda
