#pragma once

#include <queue>
#include <vector>

#include "models/kit/base/fifo.hpp"
#include "models/kit/event/timed_event.hpp"

namespace millrace {

// Hands each item to `deliver` at its time, and simultaneous items in the order they were pushed.
// `settle`, if given, runs after the last item of each time.
template <class T>
class TimedQueue {
 public:
  explicit TimedQueue(std::function<void(const T&)> deliver, std::function<void()> settle = {})
      : deliver_(std::move(deliver)), settle_(std::move(settle)) {}

  [[gnu::always_inline]] void push(Time when, T item) {
    if (in_order_.empty() || in_order_.back().when <= when) {
      in_order_.emplace(when, pushed_++, item);
    } else {
      push_other(when, item);
    }
    if (when < next_time_) {
      next_time_ = when;
      if (!draining_) wakeup_.fire_by(when);
    }
  }

 private:
  struct Entry {
    Time when;
    std::uint64_t order;
    T item;

    bool operator>(const Entry& other) const {
      return when != other.when ? when > other.when : order > other.order;
    }
  };

  [[gnu::noinline]] void push_other(Time when, T item) { others_.push({when, pushed_++, item}); }

  // Every item in `others_` is due before the last in `in_order_`, so `in_order_` empties last.
  T pop() {
    if (!others_.empty()) return pop_among_others();
    const T item = in_order_.front().item;  // This is faster than copying the entry.
    in_order_.pop();
    next_time_ = in_order_.empty() ? Time::max() : in_order_.front().when;
    return item;
  }
  [[gnu::noinline]] T pop_among_others() {
    const bool is_other = in_order_.front() > others_.top();
    const T item = is_other ? others_.top().item : in_order_.pop().item;
    if (is_other) others_.pop();
    next_time_ =
        std::min(in_order_.front().when, others_.empty() ? Time::max() : others_.top().when);
    return item;
  }

  void drain() {
    const Time present = now();
    draining_ = true;
    while (next_time_ <= present) {
      deliver_(pop());
      if (next_time_ > present && settle_) settle_();
    }
    draining_ = false;
    wakeup_.fire_by(next_time_);
  }

  std::function<void(const T&)> deliver_;
  std::function<void()> settle_;
  Fifo<Entry> in_order_;  // Most items are pushed in time order, and need no heap.
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> others_;
  std::uint64_t pushed_ = 0;
  Time next_time_ = Time::max();
  bool draining_ = false;
  TimedEvent wakeup_{[this] { drain(); }};
};

}  // namespace millrace
