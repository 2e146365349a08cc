#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <new>
#include <utility>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// A priority queue that orders items by time, and items of equal time by insertion. It is a timing
// wheel, so an item that is due soon after the last one taken costs the same however many wait.
// Any other goes to a heap.
template <class T>
class EventQueue {
 public:
  bool empty() const { return next_time() == Time::max(); }
  // Returns Time::max() if the queue is empty.
  Time next_time() const { return std::min(first().when, later_time_); }
  const T& next() const { return later_time_ <= first().when ? later_.front().item : first().item; }

  // `when` must be less than Time::max().
  void push(Time when, T item) {
    const std::uint64_t tick = tick_of(when);
    if (tick - base_ >= slots) return defer(when, item);
    const Index node = make_node(when, item);
    const std::size_t slot = tick % slots;
    if (when < first().when) first_slot_ = slot;
    in_use_[slot / 64] |= std::uint64_t{1} << slot % 64;
    Index* link = &slots_[slot];
    while (nodes_[*link].when < when) link = &nodes_[*link].next_time;
    if (Node& head = nodes_[*link]; head.when == when) {
      nodes_[std::exchange(head.last, node)].next = node;
    } else {
      nodes_[node].next_time = std::exchange(*link, node);
    }
  }

  // Of two items for one time, that in the heap was pushed first, when the wheel did not reach it.
  T pop() {
    if (later_time_ <= first().when) return pop_later();
    const Index node = slots_[first_slot_];
    Node& head = nodes_[node];
    base_ = tick_of(head.when);
    if (head.next != none) {
      nodes_[head.next].last = head.last;
      nodes_[head.next].next_time = head.next_time;
    }
    slots_[first_slot_] = head.next != none ? head.next : head.next_time;
    if (slots_[first_slot_] == none) leave_first_slot();
    head.next = std::exchange(free_, node);
    return head.item;
  }

  template <class Predicate>
  void erase_if(Predicate is_unwanted) {
    const std::uint64_t base = base_;
    std::vector<std::pair<Time, T>> kept;
    while (!empty()) {
      const Time when = next_time();
      if (const T item = pop(); !is_unwanted(item)) kept.emplace_back(when, item);
    }
    base_ = base;
    for (const auto& [when, item] : kept) push(when, item);
  }

 private:
  using Index = std::uint32_t;
  // This node is a sentinel, which is later than all others.
  static constexpr Index none = 0;
  // The wheel reaches about half a microsecond ahead.
  static constexpr std::size_t slots = 1024;
  static std::uint64_t tick_of(Time time) { return time.count() / 512; }

  // A slot has a list of its times, and each time a list of its items.
  struct Node {
    Time when = Time::max();
    T item{};
    Index next = none;
    Index last = none, next_time = none;  // Only the first item of a time keeps these.
  };
  struct Deferred {
    Time when;
    std::uint64_t order;
    T item;

    bool operator>(const Deferred& other) const {
      return when != other.when ? when > other.when : order > other.order;
    }
  };

  const Node& first() const { return nodes_[slots_[first_slot_]]; }

  Index make_node(Time when, T item) {
    if (free_ == none) [[unlikely]] {
      free_ = static_cast<Index>(nodes_.size());
      nodes_.emplace_back();
    }
    const Index node = std::exchange(free_, nodes_[free_].next);
    new (&nodes_[node]) Node{when, item, none, node};
    return node;
  }

  void leave_first_slot() {
    std::size_t word = first_slot_ / 64;
    in_use_[word] &= ~(std::uint64_t{1} << first_slot_ % 64);
    std::uint64_t ahead = in_use_[word] & ~std::uint64_t{0} << first_slot_ % 64;
    for (std::size_t tried = 0; ahead == 0; ++tried) {
      if (tried == in_use_.size()) return;
      word = (word + 1) % in_use_.size();
      ahead = in_use_[word];
    }
    first_slot_ = word * 64 + std::countr_zero(ahead);
  }

  [[gnu::noinline]] void defer(Time when, T item) {
    later_.push_back({when, deferred_++, item});
    std::ranges::push_heap(later_, std::greater{});
    later_time_ = later_.front().when;
  }
  [[gnu::noinline]] T pop_later() {
    std::ranges::pop_heap(later_, std::greater{});
    const Deferred taken = later_.back();
    later_.pop_back();
    later_time_ = later_.empty() ? Time::max() : later_.front().when;
    const std::uint64_t tick = tick_of(taken.when);
    if (tick > base_ || slots_[first_slot_] == none) base_ = tick;
    return taken.item;
  }

  std::array<Index, slots> slots_{};
  std::array<std::uint64_t, slots / 64> in_use_{};  // Each slot has a bit.
  std::size_t first_slot_ = 0;
  std::uint64_t base_ = 0;  // The wheel holds the ticks from this one on.
  std::vector<Node> nodes_{Node{}};
  Index free_ = none;

  std::vector<Deferred> later_;  // This heap has the soonest item first.
  Time later_time_ = Time::max();
  std::uint64_t deferred_ = 0;
};

}  // namespace millrace
