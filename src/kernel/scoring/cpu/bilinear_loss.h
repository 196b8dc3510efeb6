// The forward and backward pass of DistMult and ComplEx in one. As separate operators, they spend
// more time on passing arrays through memory than on their matrix products.
#pragma once

#include <cstdint>

#include "kernel/scoring/loss.h"

namespace mxdgl::cpu {

// A triple's score is dot(known * relation, true), and its negatives put each of its chunk's
// candidates in the place of `true`. The last chunk may be short. All ids must be in range.
// Laid out as in kge/_bilinear.py.
struct BilinearBatch {
  const float* entities;
  const float* relations;
  int64_t width;
  int64_t num_relations;
  int64_t is_complex;
  int64_t conjugates;  // Whether complex relations are conjugated.

  int64_t num_triples;
  int64_t chunk_size;
  int64_t num_candidates;       // Of each chunk.
  const int64_t* entity_ids;    // The known ends, the true ends, and then the candidates.
  const int64_t* relation_ids;  // One for each triple.

  double upstream;        // The gradient of each loss.
  float* losses;          // One for each triple.
  float* entity_grads;    // A row for each of entity_ids.
  float* relation_grads;  // Shaped like `relations`.
};

void BilinearLoss(const BilinearBatch& batch, const Loss& loss);

}  // namespace mxdgl::cpu
