// A map from parent ids to local ones, whose cost follows the number of entries and not the size
// of the parent: a direct table while that is no more work to clear, and otherwise a hash table
// with linear probing.
#pragma once

#include <cstdint>
#include <string>

#include "kernel/core/cpu/buffer.h"
#include "kernel/core/random.h"

namespace mxdgl::cpu {

class IdMap {
 public:
  static constexpr int32_t kAbsent = -1;

  // For ids in [0, universe), with room for `capacity` of them.
  IdMap(int64_t universe, int64_t capacity);

  // Maps ids[i] to i, and refuses a repeat in the array called `name`.
  static IdMap OfDistinct(const Buffer<int64_t>& ids, int64_t universe, const std::string& name);

  // Maps each id to the first index that has it.
  static IdMap OfFirst(const Buffer<int64_t>& ids, int64_t universe);

  // Makes room for `capacity` entries in all.
  void Reserve(int64_t capacity);

  int32_t Find(int64_t id) const { return is_direct() ? direct_[id] : slots_[Probe(id)].local; }

  // Find for an id that may be out of range.
  int32_t FindAny(int64_t id) const { return id >= 0 && id < universe_ ? Find(id) : kAbsent; }

  // Returns the local id of `id`, which becomes `local` if it had none.
  int32_t Insert(int64_t id, int32_t local) {
    int32_t& entry = is_direct() ? direct_[id] : Claim(id).local;
    if (entry == kAbsent) entry = local;
    return entry;
  }

  // Replaces each of `ids` by its local id. A new one is appended to `members`, which has `size`
  // elements and room for one more than it will need. Returns the new size.
  int64_t Extend(int64_t* ids, int64_t count, int64_t* members, int64_t size);

 private:
  struct Slot {
    int32_t id;
    int32_t local;
  };

  bool is_direct() const { return slots_.size() == 0; }

  size_t Home(int64_t id) const { return (static_cast<uint64_t>(id) * kGoldenRatio) >> shift_; }

  // The slot that holds `id`, or the free one where it belongs.
  size_t Probe(int64_t id) const {
    size_t slot = Home(id);
    while (slots_[slot].id != id && slots_[slot].id != kAbsent) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slot;
  }

  Slot& Claim(int64_t id) {
    Slot& slot = slots_[Probe(id)];
    slot.id = static_cast<int32_t>(id);
    return slot;
  }

  // Finds or creates the entry of `id`. Unlike Claim, it is thread-safe.
  int32_t& ClaimShared(int64_t id);

  int64_t ExtendInParallel(int64_t* ids, int64_t count, int64_t* members, int64_t size);

  int64_t universe_;
  int64_t capacity_ = -1;
  int shift_ = 0;
  Buffer<int32_t> direct_;
  Buffer<Slot> slots_;
};

}  // namespace mxdgl::cpu
