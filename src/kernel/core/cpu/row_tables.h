#pragma once

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <forward_list>
#include <memory>
#include <mutex>

#include "kernel/core/error.h"

namespace mxdgl::cpu {

// A table for each row that asks for one, so that a call on a few rows does not read the others.
// It is safe in threads.
template <class Table>
class RowTables {
 public:
  // calloc maps a large block without touching it.
  explicit RowTables(int64_t num_rows)
      : index_(static_cast<Slot*>(std::calloc(num_rows + 1, sizeof(Slot))), std::free) {
    if (!index_) Fail("cannot allocate tables for ", num_rows, " rows");
  }

  // Two threads may make the same table, which is better than having one wait.
  template <class Make>
  const Table& Of(int64_t row, Make make) {
    Slot& slot = index_.get()[row];
    if (const Table* table = slot.load(std::memory_order_acquire)) return *table;
    Table made = make();
    const std::lock_guard lock(mutex_);
    if (!slot) slot = &tables_.emplace_front(std::move(made));
    return *slot;
  }

 private:
  using Slot = std::atomic<const Table*>;

  std::unique_ptr<Slot, void (*)(void*)> index_;
  std::mutex mutex_;
  std::forward_list<Table> tables_;
};

}  // namespace mxdgl::cpu
