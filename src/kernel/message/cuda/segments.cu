#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/sort_scan.h"
#include "kernel/core/faults.h"
#include "kernel/message/segments.h"

namespace mxdgl::cuda {
namespace {

const int64_t* SegmentOffsets(const Array& lengths, const Array& rows) {
  const int64_t* counts = ReadIds(lengths, 0, lengths.rows());
  const Fault bad_length = Watch([lengths, rows](int64_t i) {
    FailLength(lengths, rows, FetchId(lengths.data, lengths.dtype, i), i);
  });
  const int64_t num_rows = rows.rows();
  const int64_t* offsets = OffsetsOf(lengths.rows(), [=] __device__(int64_t i) -> int64_t {
    if (counts[i] >= 0 && counts[i] <= num_rows) return counts[i];
    bad_length.Raise(i);
    return 0;
  });
  CheckTotalLength(lengths, rows, Fetch(offsets + lengths.rows()));
  return offsets;
}

const OnCuda kSegmentOffsets(mxdgl::SegmentOffsets, SegmentOffsets);

}  // namespace
}  // namespace mxdgl::cuda
