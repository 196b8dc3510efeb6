#pragma once

#include <memory>
#include <mutex>

#include "kernel/core/array.h"

namespace mxdgl {

// Caches what `make` returns, which is a shared pointer, for one pair of a graph and its weights.
// Unless both are kept, it is made for each call. New weights replace the cached item.
template <class Make>
auto ForLatestWeights(const Csr& graph, const Array& weights, Make make) {
  if (!weights.prepared) return make();
  struct Latest {
    std::mutex mutex;
    std::weak_ptr<Prepared> weights;
    decltype(make()) item;
  };
  Latest& latest = graph.prepared->Get([] { return Latest(); });
  const std::lock_guard lock(latest.mutex);
  if (latest.weights.lock() != weights.prepared) {
    latest.item = make();
    latest.weights = weights.prepared;
  }
  return latest.item;
}

}  // namespace mxdgl
