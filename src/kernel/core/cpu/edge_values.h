// Checked reads of one edge's id, and of one sampling weight.
#pragma once

#include <cstdint>

#include "kernel/core/array.h"
#include "kernel/core/faults.h"

namespace mxdgl::cpu {

inline int64_t EdgeIdAt(const Csr& graph, int64_t position) {
  if (graph.has_weights()) return position;
  return DispatchInteger(graph.dtype, [&](auto type) -> int64_t {
    return static_cast<const decltype(type)*>(graph.values)[position];
  });
}

// weights[index], where `what` says whether that is a vertex or an edge id.
inline double CheckedWeight(const Array& weights, int64_t index, const char* what) {
  if (index < 0 || index >= weights.rows()) FailWeight(weights, index, what);
  const double weight = Dispatch(weights.dtype, [&](auto type) {
    return static_cast<double>(Widen(weights.As<decltype(type)>()[index]));
  });
  if (!IsWeight(weight)) FailWeight(weights, index, what);
  return weight;
}

}  // namespace mxdgl::cpu
