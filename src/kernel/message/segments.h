#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/message/message.h"

namespace mxdgl {

// The offsets that cut `rows` into segments of `lengths`, followed by the total. The lengths must
// be whole, not negative, and add up to the number of rows.
inline Kernel<const int64_t*(const Array& lengths, const Array& rows)> SegmentOffsets;

// places[row] = segment * k + rank, where a segment's rows are ranked by their last column, largest
// first. NaN ranks first, and ties go to the earlier row. A row of rank k or more gets segments *
// k.
inline Kernel<void(const Csr& segments, const Array& rows, int64_t k, int64_t* places)> RankRows;

template <class Key>
MXDGL_HOST_DEVICE bool RanksBefore(Key key, int64_t row, Key other_key, int64_t other_row) {
  return row < other_row ? !IsNewExtremum(Reducer::kMax, other_key, key)
                         : IsNewExtremum(Reducer::kMax, key, other_key);
}

// Segments are destinations, rows are edges in storage order, and there are no sources.
inline Csr SegmentGraph(const Array& lengths, const Array& rows) {
  return {"the segments", lengths.rows(), 0, rows.rows(), SegmentOffsets(lengths, rows), nullptr,
          nullptr,        DType::kFloat32};
}

[[noreturn]] inline void FailLength(const Array& lengths, const Array& rows, int64_t length,
                                    int64_t index) {
  Fail(lengths.name, " must hold lengths from 0 that sum to the ", rows.rows(), " rows of ",
       rows.name, ", got ", length, " at index ", index);
}

inline void CheckTotalLength(const Array& lengths, const Array& rows, int64_t total) {
  if (total != rows.rows()) {
    Fail(lengths.name, " must sum to the ", rows.rows(), " rows of ", rows.name, ", got ", total);
  }
}

}  // namespace mxdgl
