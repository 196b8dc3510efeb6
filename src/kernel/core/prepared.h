// What kernels have worked out from an array, such as a graph's transpose. Each item is made once,
// on first need. It lasts as long as the array's content if someone keeps that, and else for one
// call.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <utility>

namespace mxdgl {

class Prepared {
 public:
  explicit Prepared(bool is_kept = false) : is_kept_(is_kept) {}

  // Whether later calls will see it, so that an item which only saves them time is worth making.
  bool is_kept() const { return is_kept_; }

  // The item that `make` returns, known by its type and `variant`. If `make` throws, none is
  // stored. This takes a lock, so call it outside parallel loops.
  template <class Make>
  auto& Get(Make make, int variant = 0) {
    using Item = decltype(make());
    const std::lock_guard lock(mutex_);
    std::shared_ptr<void>& item = items_[{typeid(Item), variant}];
    if (!item) item = std::shared_ptr<Item>(new Item(make()));
    return *static_cast<Item*>(item.get());
  }

  // Null unless the item has been made.
  template <class Item>
  const Item* Find() {
    const std::lock_guard lock(mutex_);
    const auto found = items_.find({typeid(Item), 0});
    return found == items_.end() ? nullptr : static_cast<const Item*>(found->second.get());
  }

 private:
  const bool is_kept_;
  std::recursive_mutex mutex_;
  std::map<std::pair<std::type_index, int>, std::shared_ptr<void>> items_;
};

}  // namespace mxdgl
