// SpMM whose weights are computed batch by batch, and never stored.
#pragma once

#include <cstdint>
#include <functional>

#include "kernel/message/cpu/batches.h"
#include "kernel/message/spmm.h"

namespace mxdgl::cpu {

// Writes a weight for each edge and head, in the accumulator's type. `rows` are the rows of the
// features that the edges read. It is called once for each edge.
using WeightFunction =
    std::function<void(const Batch& batch, const BatchRows& rows, void* weights)>;

// out[group][head] = the sum over the group's edges of weight * features[head], where both arrays
// are (rows, heads, width). Each task calls `make_weights` for a function of its own.
void WeightedSum(const EdgeOrder& order, const Operand& features,
                 const std::function<WeightFunction()>& make_weights, const Array& out);

}  // namespace mxdgl::cpu
