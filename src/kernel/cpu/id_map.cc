#include "kernel/cpu/id_map.h"

#include <algorithm>
#include <utility>

#include "kernel/error.h"

namespace mxdgl::cpu {
namespace {

// Clearing this many direct entries takes about as long as the probes that one id attracts.
constexpr int64_t kDirectEntriesPerId = 64;
// Most look-ups miss, and a miss ends at the first free slot.
constexpr int64_t kSlotsPerId = 4;

}  // namespace

IdMap::IdMap(int64_t universe, int64_t capacity) : universe_(universe) { Reserve(capacity); }

IdMap IdMap::OfDistinct(const Buffer<int64_t>& ids, int64_t universe, const std::string& name) {
  IdMap map(universe, ids.size());
  for (int32_t i = 0; i < ids.size(); ++i) {
    const int32_t first = map.Insert(ids[i], i);
    if (first != i) {
      Fail(name, " must hold distinct ids, got ", ids[i], " at indices ", first, " and ", i);
    }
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
  const auto extend = [&](auto prefetch, auto entry_of) {
    for (int64_t i = 0; i < count; ++i) {
      prefetch(ids[std::min(i + kAhead, count - 1)]);
      // Whether an id is new is unpredictable, so it is written first and then kept or not.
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

void IdMap::Reserve(int64_t capacity) {
  if (capacity <= capacity_) return;
  const std::vector<Slot> old_slots = std::exchange(slots_, {});
  if (universe_ <= capacity * kDirectEntriesPerId) {
    direct_.assign(universe_, kAbsent);
    capacity_ = INT64_MAX;
  } else {
    int bits = 4;
    while ((int64_t{1} << bits) < capacity * kSlotsPerId) ++bits;
    slots_.resize(size_t{1} << bits);
    shift_ = 64 - bits;
    capacity_ = (int64_t{1} << bits) / kSlotsPerId;
  }
  for (const Slot& slot : old_slots) {
    if (slot.id != kAbsent) Insert(slot.id, slot.local);
  }
}

}  // namespace mxdgl::cpu
