#include "kernel/structure/cpu/transpose_cache.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <list>
#include <mutex>
#include <random>

#include "kernel/core/cpu/threads.h"

namespace mxdgl::cpu {
namespace {

constexpr size_t kMaxEntries = 64;
constexpr int64_t kDefaultMegabytes = 1024;

uint64_t FoldedMultiply(uint64_t a, uint64_t b) {
  __extension__ const auto product = static_cast<unsigned __int128>(a) * b;
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// Four independent chains of multiplications keep pace with memory.
uint64_t HashBlock(const int64_t* words, int64_t count, uint64_t seed) {
  static const std::array<uint64_t, 2> secret = [] {
    std::random_device entropy;
    std::uniform_int_distribution<uint64_t> any;
    return std::array<uint64_t, 2>{any(entropy), any(entropy)};
  }();
  const auto absorb = [](uint64_t state, uint64_t a, uint64_t b) {
    return FoldedMultiply(a ^ secret[0], b ^ state);
  };
  uint64_t hash = absorb(secret[1], seed, count);
  uint64_t chains[4] = {hash, absorb(hash, 1, 0), absorb(hash, 2, 0), absorb(hash, 3, 0)};
  for (; count >= 8; words += 8, count -= 8) {
    for (int i = 0; i < 4; ++i) chains[i] = absorb(chains[i], words[2 * i], words[2 * i + 1]);
  }
  for (const uint64_t chain : chains) hash = absorb(hash, chain, 0);
  for (int64_t i = 0; i < count; ++i) hash = absorb(hash, words[i], 0);
  return hash;
}

uint64_t Hash(const int64_t* words, int64_t count) {
  std::atomic<uint64_t> sum = 0;
  ParallelFor(DivideUp(count, kGrain), 4, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kGrain; first < end * kGrain; first += kGrain) {
      sum += HashBlock(words + first, std::min(kGrain, count - first), first);
    }
  });
  return sum;
}

// A fingerprint includes the sizes, so that not even a hash collision can cause a stray read.
using Fingerprint = std::array<uint64_t, 5>;

Fingerprint FingerprintOf(const Csr& graph) {
  return {static_cast<uint64_t>(graph.num_rows), static_cast<uint64_t>(graph.num_cols),
          static_cast<uint64_t>(graph.num_edges), Hash(graph.indptr, graph.num_rows + 1),
          Hash(graph.indices, graph.num_edges)};
}

class Cache {
 public:
  // An entry without a transpose records that its graph has been seen.
  struct Entry {
    Fingerprint fingerprint;
    std::shared_ptr<const EdgeGroups> transpose;

    int64_t bytes() const {
      return transpose ? 8 * (transpose->offsets.size() + transpose->rows.size()) : 0;
    }
  };

  std::optional<Entry> Find(const Fingerprint& fingerprint) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(entries_.begin(), entries_.end(),
                                    [&](const Entry& e) { return e.fingerprint == fingerprint; });
    if (found == entries_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found);
    return *found;
  }

  void Store(Entry entry) {
    if (entry.bytes() > budget_) return;
    const std::lock_guard lock(mutex_);
    entries_.remove_if([&](const Entry& e) { return e.fingerprint == entry.fingerprint; });
    entries_.push_front(std::move(entry));
    if (entries_.size() > kMaxEntries) entries_.pop_back();
    int64_t room = budget_;
    for (Entry& kept : entries_) {
      if (kept.bytes() > room) kept.transpose = nullptr;
      room -= kept.bytes();
    }
  }

 private:
  static int64_t ReadBudget() {
    const char* text = std::getenv("MXDGL_TRANSPOSE_CACHE_MB");
    const int64_t megabytes = text ? std::strtoll(text, nullptr, 10) : kDefaultMegabytes;
    return std::clamp<int64_t>(megabytes, 0, INT32_MAX) << 20;
  }

  const int64_t budget_ = ReadBudget();
  std::mutex mutex_;
  std::list<Entry> entries_;  // Most recently used first.
};

}  // namespace

std::shared_ptr<const EdgeGroups> Transpose(const Csr& graph) {
  // Never destroyed: MXNet's workers may still run while the process exits.
  static Cache& cache = *new Cache;
  const Fingerprint fingerprint = FingerprintOf(graph);
  const std::optional<Cache::Entry> seen = cache.Find(fingerprint);
  if (seen && seen->transpose) return seen->transpose;

  const auto transpose = std::make_shared<const EdgeGroups>(
      GroupEdges(graph, graph.num_cols,
                 [&](const EdgeRun& run, uint32_t* keys) { ReadColumns(graph, run, keys); }));
  cache.Store({fingerprint, seen ? transpose : nullptr});
  return transpose;
}

}  // namespace mxdgl::cpu
