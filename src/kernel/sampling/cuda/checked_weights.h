// Checked reads of sampling weights. A bad weight raises a fault, and reads as 0.
#pragma once

#include <cstdint>
#include <functional>

#include "kernel/core/cuda/numbers.h"
#include "kernel/core/faults.h"

namespace mxdgl::cuda {

struct CheckedWeights {
  CheckedWeights() = default;

  // `weights` may be null. `index_at` maps a fault's place to the index read there.
  CheckedWeights(const Array* weights, const char* what, std::function<int64_t(int64_t)> index_at) {
    if (!weights) return;
    is_given = true;
    values = {weights->data, weights->dtype};
    size = weights->rows();
    bad_weight = Watch([array = *weights, what, index_at](int64_t place) {
      FailWeight(array, index_at(place), what);
    });
  }

  // Weights by edge id, whose places are positions in `graph`.
  static CheckedWeights ByEdgeId(const Csr& graph, const Array* weights) {
    const auto id_at = [graph](int64_t position) {
      return graph.has_weights() ? position : FetchId(graph.values, graph.dtype, position);
    };
    return {weights, "edge", id_at};
  }

  __device__ double At(int64_t index, int64_t place) const {
    const double weight = index >= 0 && index < size ? values.At<double>(index) : -1;
    if (IsWeight(weight)) return weight;
    bad_weight.Raise(place);
    return 0;
  }

  bool is_given = false;
  UntypedArray values;
  int64_t size = 0;
  Fault bad_weight = {};
};

}  // namespace mxdgl::cuda
