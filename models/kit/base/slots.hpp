#pragma once

#include <cstddef>
#include <memory>
#include <new>
#include <utility>
#include <vector>

namespace millrace {

// Holds records of things in flight. Each has a small index, which is reused once it is free.
template <class T>
class Slots {
 public:
  std::size_t add(T item) {
    if (free_.empty()) {
      items_.push_back(std::move(item));
      return items_.size() - 1;
    }
    const std::size_t slot = free_.back();
    free_.pop_back();
    items_[slot] = std::move(item);
    return slot;
  }
  // Builds a record where it will lie, as Fifo::emplace() does.
  template <class... Fields>
  [[gnu::always_inline]] std::size_t emplace(Fields... fields) {
    if (free_.empty()) [[unlikely]]
      return add(T{fields...});
    const std::size_t slot = free_.back();
    free_.pop_back();
    T* const place = &items_[slot];
    std::destroy_at(place);
    new (place) T{std::move(fields)...};
    return slot;
  }
  T remove(std::size_t slot) {
    free_.push_back(slot);
    return std::move(items_[slot]);
  }

  T& operator[](std::size_t slot) { return items_[slot]; }
  const T& operator[](std::size_t slot) const { return items_[slot]; }
  std::size_t size() const { return items_.size() - free_.size(); }
  bool empty() const { return size() == 0; }

 private:
  std::vector<T> items_;
  std::vector<std::size_t> free_;
};

}  // namespace millrace
