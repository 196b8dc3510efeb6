#pragma once

#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"
#include "kernel/message/message.h"

namespace mxdgl {

// A graph, and the reduction of its messages at each destination.
struct Relation {
  Csr graph;
  Array reduced;
};

// Joins reductions over the same destinations into the one over all the relations' edges. A mean
// weighs each by its degree. In a max or min, the first relation wins a tie, and one without edges
// at a node takes no part.
inline Kernel<void(const std::vector<Relation>& relations, Reduction reduction, const Array& out)>
    MergeRelations;

// `gradients` has an entry for each relation, which may be null.
inline Kernel<void(const std::vector<Relation>& relations, Reduction reduction,
                   const Array& out_grad, const std::vector<const Array*>& gradients)>
    MergeRelationsGradient;

// weight * value, except that a weight of 0 gives 0 even for an infinite value.
template <class Acc>
MXDGL_HOST_DEVICE Acc Scaled(Acc weight, Acc value) {
  return weight == 0 ? 0 : weight * value;
}

}  // namespace mxdgl
