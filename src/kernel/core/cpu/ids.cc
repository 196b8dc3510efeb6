#include "kernel/core/cpu/ids.h"

#include "kernel/core/cpu/threads.h"
#include "kernel/core/faults.h"

namespace mxdgl::cpu {
namespace {

template <class T>
int64_t ToId(const Array& ids, int64_t i) {
  if (!IsWholeNumber(ids.As<T>()[i])) FailFraction(ids, i);
  return static_cast<int64_t>(Widen(ids.As<T>()[i]));
}

template <class Check>
Buffer<int64_t> Read(const Array& ids, int64_t begin, int64_t end, Check check) {
  Buffer<int64_t> result(end - begin);
  ParallelFor(end - begin, kGrain, [&](int64_t first, int64_t last) {
    Dispatch(ids.dtype, [&](auto type) {
      for (int64_t i = first; i < last; ++i) {
        result[i] = ToId<decltype(type)>(ids, begin + i);
        check(result[i], begin + i);
      }
    });
  });
  return result;
}

}  // namespace

Buffer<int64_t> ReadIds(const Array& ids, int64_t begin, int64_t end) {
  return Read(ids, begin, end, [](int64_t, int64_t) {});
}

Buffer<int64_t> ReadIdsBelow(const Array& ids, int64_t count, int64_t limit) {
  return Read(ids, 0, count, [&](int64_t id, int64_t i) {
    if (id < 0 || id >= limit) FailIdRange(ids, i, limit);
  });
}

}  // namespace mxdgl::cpu
