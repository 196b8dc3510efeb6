#include "kernel/dense/gather_rows.h"

#include <algorithm>
#include <cstring>

#include "kernel/core/cpu/ids.h"
#include "kernel/core/cpu/isa.h"
#include "kernel/core/cpu/threads.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {
namespace {

void GatherRows(const Array& data, const Array& ids, const Array& out) {
  constexpr int64_t kRowsAhead = 8, kMaxPrefetchBytes = 512;
  const Buffer<int64_t> rows = ReadIdsBelow(ids, ids.rows(), data.rows());
  const int64_t bytes = data.width() * SizeOf(data.dtype);
  if (bytes == 0) return;
  ParallelFor(rows.size(), EdgeGrain(data.width()), [&](int64_t i, int64_t end) {
    for (; i < end; ++i) {
      const char* ahead = data.As<char>() + rows[std::min(i + kRowsAhead, end - 1)] * bytes;
      Prefetch(ahead, std::min(bytes, kMaxPrefetchBytes));
      std::memcpy(out.As<char>() + i * bytes, data.As<char>() + rows[i] * bytes, bytes);
    }
  });
}

void GatherRowsGradient(const Array& ids, const Array& out_grad, const Array& data_grad) {
  SumRows(out_grad, ReadIdsBelow(ids, ids.rows(), data_grad.rows()).data(), data_grad);
}

const OnCpu kGatherRows(mxdgl::GatherRows, GatherRows);
const OnCpu kGatherRowsGradient(mxdgl::GatherRowsGradient, GatherRowsGradient);

}  // namespace
}  // namespace mxdgl::cpu
