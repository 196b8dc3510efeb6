#include "kernel/ranks/shards.h"

#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::ranks {
namespace {

constexpr int64_t kCacheLine = 64, kBytesAhead = 4096, kMaxRowsAhead = 32, kTaskBytes = 1 << 20;

std::mutex registry_mutex;
// Never destroyed, since Python may close a shard after the static destructors have run.
auto& registry = *new std::unordered_map<int64_t, std::shared_ptr<Shard>>;

void Unlock() { registry_mutex.unlock(); }

// A forked child would otherwise inherit the mutex from a thread that it does not have.
const int kAtFork = pthread_atfork([] { registry_mutex.lock(); }, Unlock, Unlock);

}  // namespace

bool Shard::Read(const int64_t* ids, const int64_t* places, int64_t count, char* out) {
  const std::lock_guard lock(mutex);
  const auto is_valid = [&](int64_t id) { return id >= 0 && id < num_rows; };
  if (!std::all_of(ids, ids + count, is_valid)) return false;
  if (row_bytes == 0) return true;
  const int64_t head = std::min(row_bytes, kBytesAhead);
  const int64_t ahead = std::min(kBytesAhead / head, kMaxRowsAhead);
  cpu::ParallelFor(count, kTaskBytes / std::max(row_bytes, kCacheLine) + 1,
                   [&](int64_t i, int64_t end) {
                     for (; i < end; ++i) {
                       const char* later = rows + ids[std::min(i + ahead, end - 1)] * row_bytes;
                       for (int64_t at = 0; at < head + kCacheLine - 1; at += kCacheLine) {
                         __builtin_prefetch(later + std::min(at, head - 1), 0, 2);
                       }
                       std::memcpy(out + (places ? places[i] : i) * row_bytes,
                                   rows + ids[i] * row_bytes, row_bytes);
                     }
                   });
  return true;
}

void OpenShard(int64_t number, const void* rows, int64_t num_rows, int64_t row_bytes) {
  const std::lock_guard lock(registry_mutex);
  registry[number].reset(new Shard{static_cast<const char*>(rows), num_rows, row_bytes, {}});
}

void CloseShard(int64_t number) {
  if (const std::shared_ptr<Shard> shard = FindShard(number)) {
    const std::scoped_lock locks(shard->mutex, registry_mutex);
    shard->num_rows = 0;
    registry.erase(number);
  }
}

std::shared_ptr<Shard> FindShard(int64_t number) {
  const std::lock_guard lock(registry_mutex);
  const auto found = registry.find(number);
  return found == registry.end() ? nullptr : found->second;
}

}  // namespace mxdgl::ranks
