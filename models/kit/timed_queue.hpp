#pragma once

#include <queue>
#include <vector>

#include "models/kit/alarm.hpp"

namespace millrace {

// Hands each item to `deliver` at its time; those of one time in the order they were pushed.
// `settle`, if given, runs after each such batch.
template <class T>
class TimedQueue {
 public:
  explicit TimedQueue(std::function<void(const T&)> deliver, std::function<void()> settle = {})
      : deliver_(std::move(deliver)), settle_(std::move(settle)) {}

  void push(Time when, T item) {
    entries_.push({when, pushed_++, std::move(item)});
    if (!draining_) alarm_.ring_by(when);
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

  bool has_due(Time present) const { return !entries_.empty() && entries_.top().when <= present; }

  void drain() {
    const Time present = now();
    draining_ = true;
    while (has_due(present)) {
      const T item = entries_.top().item;
      entries_.pop();
      deliver_(item);
      if (settle_ && !has_due(present)) settle_();
    }
    draining_ = false;
    if (!entries_.empty()) alarm_.ring_by(entries_.top().when);
  }

  std::function<void(const T&)> deliver_;
  std::function<void()> settle_;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> entries_;
  std::uint64_t pushed_ = 0;
  bool draining_ = false;
  Alarm alarm_{[this] { drain(); }};
};

}  // namespace millrace
