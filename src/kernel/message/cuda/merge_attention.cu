// A thread takes one head of one destination.
#include "kernel/core/cuda/launch.h"
#include "kernel/message/merge_attention.h"

namespace mxdgl::cuda {
namespace {

template <class T>
void Merge(const HeadMerger<T>& merge, int64_t count) {
  ForEach(count, [=] __device__(int64_t head) { merge(head); });
}

void MergeAttention(const PartialAttention& part, const PartialAttention& total) {
  DispatchFloat(total.out.dtype, [&](auto type) {
    Merge<decltype(type)>({part, total}, total.out.shape[0] * total.out.shape[1]);
  });
}

const OnCuda kMergeAttention(mxdgl::MergeAttention, MergeAttention);

}  // namespace
}  // namespace mxdgl::cuda
