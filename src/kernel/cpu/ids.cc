#include "kernel/cpu/ids.h"

#include <cmath>

#include "kernel/cpu/threads.h"
#include "kernel/error.h"

namespace mxdgl::cpu {
namespace {

template <class T>
int64_t ToId(const Array& ids, int64_t i) {
  const auto value = Widen(ids.As<T>()[i]);
  if constexpr (!std::is_integral_v<T>) {
    constexpr int kDigits = sizeof(T) == 2 ? 11 : sizeof(T) == 4 ? 24 : 53;
    const bool is_exact = std::abs(value) < static_cast<decltype(value)>(int64_t{1} << kDigits);
    if (!is_exact || value != static_cast<decltype(value)>(static_cast<int64_t>(value))) {
      Fail(ids.name, " must hold whole numbers, below 2^", kDigits, " as ", NameOf(ids.dtype),
           " (int64 has no such limit), got ", value, " at index ", i);
    }
  }
  return static_cast<int64_t>(value);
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
    if (id < 0 || id >= limit) {
      Fail(ids.name, " must hold ids in [0, ", limit, "), got ", id, " at index ", i);
    }
  });
}

}  // namespace mxdgl::cpu
