#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernel/core/array.h"
#include "kernel/core/device.h"

namespace mxdgl {

// A step goes from a row to one of its columns: uniformly, or in proportion to `probability`, which
// has a finite, non-negative weight for each edge id.
struct WalkGraph {
  Csr graph;
  std::optional<Array> probability;
};

struct WalkOptions {
  std::vector<int64_t> path;  // Step i is on graphs[path[i % path.size()]].
  double stop_probability;    // Before each step.
  // node2vec's return and in-out parameters. After t and v, a step to x weighs 1 / p if x is t, 1
  // if x's row has t, and otherwise 1 / q. Unless both are 1, rows must be sorted.
  double p;
  double q;
  uint64_t key;
};

// `traces` is (walks, steps + 1) int64. A walk that has stopped, or has nowhere to go, gives -1.
inline Kernel<void(const std::vector<WalkGraph>& graphs, const Array& starts,
                   const WalkOptions& options, const Array& traces)>
    RandomWalk;

}  // namespace mxdgl
