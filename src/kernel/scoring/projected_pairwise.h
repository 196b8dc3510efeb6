#pragma once

#include "kernel/core/array.h"
#include "kernel/scoring/metric.h"

namespace mxdgl {

// out[c, i, j] = metric(a[c, i], b[c, j] @ matrices[ids[c * S + i]]), where a has S rows a chunk.
struct Projection {
  Array a;
  Array b;
  Array matrices;
  Array ids;
  Metric metric;
};

void ProjectedPairwise(const Projection& projection, const Array& out);

// Any gradient may be null.
void ProjectedPairwiseGradient(const Projection& projection, const Array& out,
                               const Array& out_grad, const Array* a_grad, const Array* b_grad,
                               const Array* matrices_grad);

}  // namespace mxdgl
