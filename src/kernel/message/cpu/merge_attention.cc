#include "kernel/message/merge_attention.h"

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

void MergeAttention(const PartialAttention& part, const PartialAttention& total) {
  const Shape& shape = total.out.shape;
  DispatchFloat(total.out.dtype, [&](auto type) {
    const HeadMerger<decltype(type)> merge(part, total);
    ParallelFor(shape[0] * shape[1], kGrain / (16 + shape[2]), [&](int64_t head, int64_t end) {
      for (; head < end; ++head) merge(head);
    });
  });
}

const OnCpu kMergeAttention(mxdgl::MergeAttention, MergeAttention);

}  // namespace
}  // namespace mxdgl::cpu
