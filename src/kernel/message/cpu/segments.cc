#include "kernel/message/segments.h"

#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

const int64_t* SegmentOffsets(const Array& lengths, const Array& rows) {
  const Buffer<int64_t> counts = ReadIds(lengths, 0, lengths.rows());
  int64_t* offsets = Scratch<int64_t>(counts.size() + 1);
  ParallelFor(counts.size(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (counts[i] < 0 || counts[i] > rows.rows()) FailLength(lengths, rows, counts[i], i);
      offsets[i] = counts[i];
    }
  });
  CheckTotalLength(lengths, rows, CountsToOffsets(offsets, counts.size()));
  return offsets;
}

const OnCpu kSegmentOffsets(mxdgl::SegmentOffsets, SegmentOffsets);

}  // namespace
}  // namespace mxdgl::cpu
