#include "kernel/gather_rows.h"

#include <algorithm>
#include <cstring>

#include "kernel/aggregate.h"
#include "kernel/cpu/batches.h"
#include "kernel/cpu/ids.h"

namespace mxdgl {

using namespace cpu;

void GatherRows(const Array& data, const Array& ids, const Array& out) {
  constexpr int64_t kRowsAhead = 8, kMaxPrefetchBytes = 512;
  const Buffer<int64_t> rows = ReadIdsBelow(ids, ids.rows(), data.rows());
  const int64_t bytes = data.width() * SizeOf(data.dtype);
  if (bytes == 0) return;
  ParallelFor(rows.size(), EdgeGrain(data.width()), [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const char* ahead = data.As<char>() + rows[std::min(i + kRowsAhead, end - 1)] * bytes;
      for (int64_t at = 0; at < std::min(bytes, kMaxPrefetchBytes); at += kCacheLine) {
        __builtin_prefetch(ahead + at);
      }
      std::memcpy(out.As<char>() + i * bytes, data.As<char>() + rows[i] * bytes, bytes);
    }
  });
}

// The ids are the columns of a graph of one row, whose edges bring the gradients.
void GatherRowsGradient(const Array& ids, const Array& out_grad, const Array& data_grad) {
  const Buffer<int64_t> rows = ReadIdsBelow(ids, ids.rows(), data_grad.rows());
  const int64_t offsets[] = {0, rows.size()};
  const Csr graph = {ids.name, 1,           data_grad.rows(), rows.size(),
                     offsets,  rows.data(), nullptr,          DType::kFloat32};
  Aggregate(graph, {BinaryOp::kCopy, {out_grad, Target::kEdge}, {}}, Reducer::kSum,
            {data_grad, Target::kSource});
}

}  // namespace mxdgl
