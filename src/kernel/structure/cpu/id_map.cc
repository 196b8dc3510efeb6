#include "kernel/structure/cpu/id_map.h"

#include <algorithm>
#include <utility>

#include "kernel/core/cpu/threads.h"
#include "kernel/core/faults.h"

namespace mxdgl::cpu {
namespace {

// Clearing this many direct entries takes about as long as the probes for one id.
constexpr int64_t kDirectEntriesPerId = 64;
// Most look-ups miss, and a miss ends at the first free slot.
constexpr int64_t kSlotsPerId = 4;
// ExtendInParallel does about this many times the work of the serial loop.
constexpr int kParallelCost = 3;

// A table in which every field is kAbsent.
template <class T>
Buffer<T> EmptyTable(int64_t size) {
  Buffer<T> table(size);
  FillBytes(table.data(), size * sizeof(T), 0xff);
  return table;
}

}  // namespace

IdMap::IdMap(int64_t universe, int64_t capacity) : universe_(universe) { Reserve(capacity); }

IdMap IdMap::OfDistinct(const Buffer<int64_t>& ids, int64_t universe, const std::string& name) {
  IdMap map(universe, ids.size());
  for (int32_t i = 0; i < ids.size(); ++i) {
    const int32_t first = map.Insert(ids[i], i);
    if (first != i) FailRepeatedId(name, ids[i], first, i);
  }
  return map;
}

IdMap IdMap::OfFirst(const Buffer<int64_t>& ids, int64_t universe) {
  IdMap map(universe, ids.size());
  for (int32_t i = 0; i < ids.size(); ++i) map.Insert(ids[i], i);
  return map;
}

int64_t IdMap::Extend(int64_t* ids, int64_t count, int64_t* members, int64_t size) {
  constexpr int64_t kAhead = 32;
  Reserve(size + count);
  if (std::min<int64_t>(NumThreads(), count / (kGrain / 4)) > kParallelCost) {
    return ExtendInParallel(ids, count, members, size);
  }
  const auto extend = [&](auto prefetch, auto entry_of) {
    for (int64_t i = 0; i < count; ++i) {
      prefetch(ids[std::min(i + kAhead, count - 1)]);
      // Branchless, since new ids are unpredictable: each is appended, and kept only if new.
      int32_t& entry = entry_of(members[size] = ids[i]);
      const int32_t new_mask = entry >> 31;
      ids[i] = entry ^= (entry ^ static_cast<int32_t>(size)) & new_mask;
      size -= new_mask;
    }
  };
  if (int32_t* table = direct_.data(); is_direct()) {
    extend([=](int64_t id) { __builtin_prefetch(table + id); },
           [=](int64_t id) -> int32_t& { return table[id]; });
  } else {
    extend([&](int64_t id) { __builtin_prefetch(&slots_[Home(id)]); },
           [&](int64_t id) -> int32_t& { return Claim(id).local; });
  }
  return size;
}

int32_t& IdMap::ClaimShared(int64_t id) {
  if (is_direct()) return direct_[id];
  for (size_t slot = Home(id);; slot = (slot + 1) & (slots_.size() - 1)) {
    int32_t seen = __atomic_load_n(&slots_[slot].id, __ATOMIC_RELAXED);
    if (seen == kAbsent) seen = __sync_val_compare_and_swap(&slots_[slot].id, kAbsent, id);
    if (seen == kAbsent || seen == id) return slots_[slot].local;
  }
}

// Numbers ids as the serial loop does. An atomic min of size + i finds each new id's first
// occurrence, and leaves known ids, which are below `size`, alone. A scan then ranks the new ones.
int64_t IdMap::ExtendInParallel(int64_t* ids, int64_t count, int64_t* members, int64_t size) {
  const auto for_each_id = [&](auto visit) {
    ParallelFor(count, kGrain / 4, [&](int64_t i, int64_t end) {
      for (; i < end; ++i) visit(i);
    });
  };
  // Among unsigned numbers, kAbsent is the largest.
  for_each_id([&](int64_t i) {
    AtomicMin<uint32_t>(reinterpret_cast<uint32_t&>(ClaimShared(ids[i])), size + i);
  });

  const Buffer<uint32_t> firsts(count);
  const Buffer<int64_t> ranks(count + 1);
  for_each_id([&](int64_t i) { ranks[i] = (firsts[i] = Find(ids[i])) == size + i; });
  const int64_t num_new = CountsToOffsets(ranks.data(), count);

  for_each_id([&](int64_t i) {
    const int64_t first = firsts[i], local = first < size ? first : size + ranks[first - size];
    if (first == size + i) ClaimShared(members[local] = ids[i]) = static_cast<int32_t>(local);
    ids[i] = local;
  });
  return size + num_new;
}

void IdMap::Reserve(int64_t capacity) {
  if (capacity <= capacity_) return;
  const Buffer<Slot> old_slots = std::exchange(slots_, {});
  if (universe_ <= capacity * kDirectEntriesPerId) {
    direct_ = EmptyTable<int32_t>(universe_);
    capacity_ = INT64_MAX;
  } else {
    int bits = 4;
    while ((int64_t{1} << bits) < capacity * kSlotsPerId) ++bits;
    slots_ = EmptyTable<Slot>(int64_t{1} << bits);
    shift_ = 64 - bits;
    capacity_ = (int64_t{1} << bits) / kSlotsPerId;
  }
  for (const Slot& slot : old_slots) {
    if (slot.id != kAbsent) Insert(slot.id, slot.local);
  }
}

}  // namespace mxdgl::cpu
