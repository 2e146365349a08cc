#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// A priority queue that orders items by time, and items of equal time by insertion. Most new items
// are due before nearly all others, so they enter a short sorted list in a step or two. Only what
// that list cannot hold goes to a heap.
template <class T>
class EventQueue {
 public:
  bool empty() const { return size_ == 0; }
  // Returns Time::max() if the queue is empty.
  Time next_time() const { return soon_[size_].when; }
  const T& next() const { return soon_[size_].item; }

  void push(Time when, T item) {
    if (size_ == list_capacity) spill();
    if (!later_.empty() && when >= later_.front().entry.when) return defer({when, item});
    std::size_t place = ++size_;
    for (; place > 1 && soon_[place - 1].when <= when; --place) soon_[place] = soon_[place - 1];
    soon_[place] = {when, item};
  }
  T pop() {
    const T item = soon_[size_--].item;
    if (size_ == 0 && !later_.empty()) refill();
    return item;
  }
  template <class Predicate>
  void erase_if(Predicate is_unwanted) {
    const auto first = soon_.begin() + 1;
    const auto end = std::remove_if(first, first + size_,
                                    [&](const Entry& entry) { return is_unwanted(entry.item); });
    size_ = end - first;
    if (std::erase_if(later_, [&](const Deferred& each) { return is_unwanted(each.entry.item); })) {
      std::make_heap(later_.begin(), later_.end(), std::greater{});
    }
    if (size_ == 0) refill();
  }

 private:
  static constexpr std::size_t list_capacity = 24;

  struct Entry {
    Time when = Time::max();
    T item{};
  };
  struct Deferred {
    Entry entry;
    std::int64_t order;

    bool operator>(const Deferred& other) const {
      return entry.when != other.entry.when ? entry.when > other.entry.when : order > other.order;
    }
  };

  void push_later(const Deferred& deferred) {
    later_.push_back(deferred);
    std::push_heap(later_.begin(), later_.end(), std::greater{});
  }
  [[gnu::noinline]] void defer(Entry entry) { push_later({entry, ++last_order_}); }
  // Moves the later half of the list to the heap, ahead of everything that is already there.
  [[gnu::noinline]] void spill() {
    size_ = list_capacity / 2;
    for (std::size_t place = 1; place <= size_; ++place) {
      push_later({soon_[place], --first_order_});
      soon_[place] = soon_[place + size_];
    }
  }
  [[gnu::noinline]] void refill() {
    size_ = std::min(list_capacity / 2, later_.size());
    for (std::size_t place = size_; place > 0; --place) {
      soon_[place] = later_.front().entry;
      std::pop_heap(later_.begin(), later_.end(), std::greater{});
      later_.pop_back();
    }
  }

  std::array<Entry, list_capacity + 1> soon_;  // The soonest entry is last; index 0 is a sentinel.
  std::size_t size_ = 0;
  std::vector<Deferred> later_;  // This heap has the soonest entry first.
  std::int64_t first_order_ = 0, last_order_ = 0;
};

}  // namespace millrace
