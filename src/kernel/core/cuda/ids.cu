#include "kernel/core/cuda/ids.h"
#include "kernel/core/cuda/launch.h"
#include "kernel/core/faults.h"

namespace mxdgl::cuda {
namespace {

constexpr int64_t kNoLimit = -1;

template <class T>
int64_t* ReadAs(const Array& array, int64_t begin, int64_t end, int64_t limit) {
  const Fault fraction = Watch([array](int64_t i) { FailFraction(array, i); });
  const Fault out_of_range = Watch([array, limit](int64_t i) { FailIdRange(array, i, limit); });
  const T* ids = array.As<T>() + begin;
  int64_t* result = Scratch<int64_t>(end - begin);
  ForEach(end - begin, [=] __device__(int64_t i) {
    result[i] = 0;
    if (!IsWholeNumber(ids[i])) return fraction.Raise(begin + i);
    const auto id = static_cast<int64_t>(Widen(ids[i]));
    if (limit != kNoLimit && (id < 0 || id >= limit)) return out_of_range.Raise(begin + i);
    result[i] = id;
  });
  if (limit == 0) RaiseFaults();  // Not even the fallback id 0 is in range.
  return result;
}

int64_t* Read(const Array& ids, int64_t begin, int64_t end, int64_t limit) {
  return Dispatch(ids.dtype,
                  [&](auto type) { return ReadAs<decltype(type)>(ids, begin, end, limit); });
}

}  // namespace

int64_t* ReadIds(const Array& ids, int64_t begin, int64_t end) {
  return Read(ids, begin, end, kNoLimit);
}

int64_t* ReadIdsBelow(const Array& ids, int64_t count, int64_t limit) {
  return Read(ids, 0, count, limit);
}

}  // namespace mxdgl::cuda
