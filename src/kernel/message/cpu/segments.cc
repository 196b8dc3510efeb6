#include "kernel/message/segments.h"

#include <algorithm>
#include <numeric>
#include <vector>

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

void RankRows(const Csr& segments, const Array& rows, int64_t k, int64_t* places) {
  DispatchFloat(rows.dtype, [&](auto type) {
    const auto* last_column = rows.As<decltype(type)>() + rows.width() - 1;
    const auto is_before = [&, width = rows.width()](int64_t a, int64_t b) {
      return RanksBefore(Widen(last_column[a * width]), a, Widen(last_column[b * width]), b);
    };
    ParallelForRows(segments.indptr, segments.num_rows, kGrain / 16, [&](int64_t i, int64_t end) {
      for (std::vector<int64_t> order; i < end; ++i) {
        const int64_t first = segments.indptr[i], size = segments.indptr[i + 1] - first;
        order.resize(size);
        std::iota(order.begin(), order.end(), first);
        std::partial_sort(order.begin(), order.begin() + std::min(k, size), order.end(), is_before);
        for (int64_t rank = 0; rank < size; ++rank)
          places[order[rank]] = rank < k ? i * k + rank : segments.num_rows * k;
      }
    });
  });
}

const OnCpu kSegmentOffsets(mxdgl::SegmentOffsets, SegmentOffsets);
const OnCpu kRankRows(mxdgl::RankRows, RankRows);

}  // namespace
}  // namespace mxdgl::cpu
