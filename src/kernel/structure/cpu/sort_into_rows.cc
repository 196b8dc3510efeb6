#include "kernel/structure/cpu/sort_into_rows.h"

#include <algorithm>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

template <class T>
void Sort(const EdgeList& edges, int64_t num_rows, const CsrBuffers& out) {
  // Until its bucket is sorted, an edge has both ends in the place of its column.
  T* const values = static_cast<T*>(out.values);
  const Buckets buckets(edges.size, num_rows, edges.read_rows);
  buckets.Scatter([&](const EdgeRun& run, const uint32_t* rows, const uint32_t* slots) {
    uint32_t columns[kRunLength];
    edges.read_columns(run, columns);
    const auto place = [&, ends = out.indices](auto value_at) {
      run.ForEach([&](int64_t i, int64_t at) {
        ends[slots[i]] = Pair(rows[i], columns[i]);
        values[slots[i]] = value_at(at);
      });
    };
    if constexpr (std::is_same_v<T, int64_t>) {
      if (!edges.values) return place([](int64_t at) { return at; });
      DispatchInteger(edges.dtype, [&](auto type) {
        place([from = static_cast<const decltype(type)*>(edges.values)](int64_t at) {
          return from[at];
        });
      });
    } else {
      place([from = static_cast<const T*>(edges.values)](int64_t at) { return from[at]; });
    }
  });

  out.indptr[0] = 0;
  RunTasks(buckets.size(), [&](int64_t bucket) {
    const RowSpan slots = buckets.Slots(bucket);
    const Buffer<int64_t> own_ends(slots.size());
    const Buffer<T> own_values(slots.size());
    std::copy_n(out.indices + slots.begin, slots.size(), own_ends.data());
    std::copy_n(values + slots.begin, slots.size(), own_values.data());
    buckets.Sort(
        bucket, out.indptr, [&](int64_t j) { return First(own_ends[j]); },
        [&](int64_t j, int64_t slot) {
          out.indices[slot] = Second(own_ends[j]);
          values[slot] = own_values[j];
        });
  });
}

}  // namespace

void SortIntoRows(const EdgeList& edges, int64_t num_rows, DType dtype,
                  const CsrAllocator& allocate) {
  const CsrBuffers out = allocate(edges.size);
  Dispatch(dtype, [&](auto type) { Sort<decltype(type)>(edges, num_rows, out); });
}

}  // namespace mxdgl::cpu
