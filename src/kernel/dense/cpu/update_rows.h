// A sparse optimiser's step, on a float32 table in host memory. It is no operator, because such a
// table may be larger than any NDArray, and a shard's is updated by a thread outside MXNet.
#pragma once

#include <cstdint>

namespace mxdgl::cpu {

// Laid out as in python/mxdgl/_storage/rows.py.
struct UpdateRule {
  // What each keeps for a row: nothing; its sums of squared gradients; their mean; both moments,
  // and then the number of steps.
  enum Kind : int64_t { kSgd, kAdagrad, kRowAdagrad, kAdam };

  Kind kind;
  double rate;
  double epsilon;
  double beta1;
  double beta2;
  // Each use of a row x adds the gradient of penalty * sum(|x| ^ power), where power is 1, 2 or 3.
  double penalty;
  int64_t power;
};

struct Table {
  float* rows;
  float* states;
  int64_t num_rows;
  int64_t width;
};

// gradients[i] points to a row's gradient for ids[i]. Those of a repeated id add up in their order.
// A bad id is an error, and then nothing has changed.
void UpdateRows(const UpdateRule& rule, const Table& table, const int64_t* ids,
                const float* const* gradients, int64_t count);

}  // namespace mxdgl::cpu
