#include "kernel/cpu/id_map.h"

#include <algorithm>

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

IdMap IdMap::OfFirst(const Buffer<int64_t>& ids, int64_t universe, int64_t capacity) {
  IdMap map(universe, std::max(capacity, ids.size()));
  for (int32_t i = 0; i < ids.size(); ++i) map.Insert(ids[i], i);
  return map;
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
