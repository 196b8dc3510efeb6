#include "operator/mxnet/kept.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

namespace mxdgl {
namespace {

struct Entry {
  bool IsOwned(const void* values) const {
    return std::any_of(owners.begin(), owners.end(), [&](const Owner& owner) {
      void* found = nullptr;
      return owner.find_values(owner.handle, &found) == 0 && found == values;
    });
  }

  std::vector<Owner> owners;
  Signature signature = {};
  std::shared_ptr<Prepared> prepared;
};

// Declared before a lock, so that it is freed after it. Freeing a GPU's memory waits for the GPU.
using Dropped = std::shared_ptr<Prepared>;

// Never destroyed: MXNet's workers may still run while the process exits.
std::mutex& mutex = *new std::mutex;
auto& entries = *new std::unordered_map<const void*, Entry>;

}  // namespace

void Keep(const void* values, const Owner& owner) {
  Dropped dropped;
  const std::lock_guard lock(mutex);
  Entry& entry = entries[values];
  if (!entry.IsOwned(values)) dropped.swap(entry.prepared);
  entry.owners.push_back(owner);
}

void Release(const void* values, const void* handle) {
  Dropped dropped;
  const std::lock_guard lock(mutex);
  std::vector<Owner>& owners = entries[values].owners;
  const auto is_released = [&](const Owner& owner) { return owner.handle == handle; };
  owners.erase(std::remove_if(owners.begin(), owners.end(), is_released), owners.end());
  if (owners.empty()) dropped = entries.extract(values).mapped().prepared;
}

std::shared_ptr<Prepared> FindPrepared(const void* values, const Signature& signature) {
  Dropped dropped;
  const std::lock_guard lock(mutex);
  const auto found = entries.find(values);
  if (found == entries.end() || !found->second.IsOwned(values)) return nullptr;
  Entry& entry = found->second;
  if (std::exchange(entry.signature, signature) != signature || !entry.prepared) {
    dropped = std::exchange(entry.prepared, std::make_shared<Prepared>(/*is_kept=*/true));
  }
  return entry.prepared;
}

}  // namespace mxdgl
