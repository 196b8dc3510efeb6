#pragma once

#include <vector>

#include "kernel/array.h"
#include "kernel/message.h"

namespace mxdgl {

// A graph, and the reduction of its messages at each destination.
struct Relation {
  Csr graph;
  Array reduced;
};

// Joins reductions over the same destinations into the one over all the relations' edges. A mean
// weighs each by its degree. In a max or min, the first relation wins a tie, and one without edges
// at a node takes no part.
void MergeRelations(const std::vector<Relation>& relations, Reduction reduction, const Array& out);

// `gradients` has an entry for each relation, which may be null.
void MergeRelationsGradient(const std::vector<Relation>& relations, Reduction reduction,
                            const Array& out_grad, const std::vector<const Array*>& gradients);

}  // namespace mxdgl
