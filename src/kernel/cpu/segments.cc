#include "kernel/segments.h"

#include "kernel/cpu/ids.h"
#include "kernel/cpu/threads.h"
#include "kernel/error.h"

namespace mxdgl {

using namespace cpu;

Segments::Segments(const Array& lengths, const Array& rows) : offsets_(lengths.rows() + 1) {
  const Buffer<int64_t> counts = ReadIds(lengths, 0, size());
  ParallelFor(size(), kGrain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      if (counts[i] < 0 || counts[i] > rows.rows()) {
        Fail(lengths.name, " must hold lengths from 0 that sum to the ", rows.rows(), " rows of ",
             rows.name, ", got ", counts[i], " at index ", i);
      }
      offsets_[i] = counts[i];
    }
  });
  if (CountsToOffsets(offsets_.data(), size()) != rows.rows()) {
    Fail(lengths.name, " must sum to the ", rows.rows(), " rows of ", rows.name, ", got ",
         offsets_.back());
  }
}

}  // namespace mxdgl
