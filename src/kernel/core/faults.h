// The rules for input that every device checks, and their errors. A kernel passes the index of the
// bad input, and these functions fetch its value for the message.
#pragma once

#include <cfloat>
#include <cstdint>
#include <string>

#include "kernel/core/array.h"
#include "kernel/core/portable.h"

namespace mxdgl {

// Graphs and weight vectors up to this size are checked whole, since that costs next to nothing.
constexpr int64_t kAlwaysCheckedSize = 4096;

// A float id must be below 2 to this power, or it may have been rounded.
template <class T>
constexpr int kExactDigits = sizeof(T) == 2 ? 11 : (sizeof(T) == 4 ? 24 : 53);

template <class T>
MXDGL_HOST_DEVICE bool IsWholeNumber([[maybe_unused]] T stored) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else {
    using Wide = Accumulator<T>;
    const Wide value = Widen(stored), bound = static_cast<Wide>(int64_t{1} << kExactDigits<T>);
    return value > -bound && value < bound && value == static_cast<Wide>(int64_t(value));
  }
}

MXDGL_HOST_DEVICE inline bool IsWeight(double weight) { return weight >= 0 && weight <= FLT_MAX; }

// Errors in a graph: the ends of indptr, a row, a column, and ids as rows of edge data.
[[noreturn]] void FailIndptrEnds(const Csr& graph);
[[noreturn]] void FailRow(const Csr& graph, int64_t row);
[[noreturn]] void FailColumn(const Csr& graph, int64_t position);
[[noreturn]] void FailEdgeCount(const Csr& graph, const Array& edge_data);
[[noreturn]] void FailEdgeId(const Csr& graph, const Array& edge_data, int64_t position);
[[noreturn]] void FailRepeatedEdgeId(const Csr& graph, int64_t position);

// Errors in an array of ids.
[[noreturn]] void FailFraction(const Array& ids, int64_t index);
[[noreturn]] void FailIdRange(const Array& ids, int64_t index, int64_t limit);
[[noreturn]] void FailRepeatedId(const std::string& name, int64_t id, int64_t first, int64_t index);

// `what` says whether the index is a vertex or an edge id.
[[noreturn]] void FailWeight(const Array& weights, int64_t index, const char* what);

// Element `index` of an array of whole numbers.
int64_t FetchId(const void* data, DType dtype, int64_t index);

}  // namespace mxdgl
