#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/pack.h"
#include "kernel/dense/gather_rows.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cuda {
namespace {

template <class P>
void Gather(const Array& data, const int64_t* rows, const Array& out) {
  using Unit = Pack<typename P::Stored, P::kSize>;
  const int64_t width = data.width() / P::kSize;
  const Unit* from = data.As<Unit>();
  Unit* to = out.As<Unit>();
  ForEach(out.rows() * width,
          [=] __device__(int64_t i) { to[i] = from[rows[i / width] * width + i % width]; });
}

void GatherRows(const Array& data, const Array& ids, const Array& out) {
  const int64_t* rows = ReadIdsBelow(ids, ids.rows(), data.rows());
  DispatchPacking(data.dtype, data.width(), {data.data, out.data},
                  [&](auto packing) { Gather<decltype(packing)>(data, rows, out); });
}

void GatherRowsGradient(const Array& ids, const Array& out_grad, const Array& data_grad) {
  SumRows(out_grad, ReadIdsBelow(ids, ids.rows(), data_grad.rows()), data_grad);
}

const OnCuda kGatherRows(mxdgl::GatherRows, GatherRows);
const OnCuda kGatherRowsGradient(mxdgl::GatherRowsGradient, GatherRowsGradient);

}  // namespace
}  // namespace mxdgl::cuda
