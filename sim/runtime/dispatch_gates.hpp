#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// Holds back the tasks of an operation while the device dispatches it as a kernel.
class DispatchGates {
 public:
  using Id = std::size_t;
  // All tasks of one operation share a gate.
  struct Gate {
    Time free_since = Time::max();  // From then on, the operation waited for no other.
    bool is_open = false;
    std::vector<Id> held;
    Time held_since;
  };

  explicit DispatchGates(Time duration) : duration_(duration) {}

  // Returns null if a dispatch takes no time.
  std::shared_ptr<Gate> make() const {
    return duration_ == Time{} ? nullptr : std::make_shared<Gate>();
  }

  // The tasks of an operation that has several also wait for buffers. Its dispatch does not, so it
  // begins with release().
  void expect(std::uint64_t operation, std::shared_ptr<Gate> gate) {
    if (gate) waiting_.emplace(operation, std::move(gate));
  }
  void release(std::uint64_t operation, Time now) {
    if (const auto found = waiting_.extract(operation))
      found.mapped()->free_since = std::min(found.mapped()->free_since, now);
  }

  // Takes a task that is ready, unless its gate is open by now. Returns whether it did.
  bool hold(const std::shared_ptr<Gate>& gate, Id id, Time launched, Time now) {
    if (!gate->is_open && gate->held.empty()) {
      const Time end = std::max(launched, std::min(gate->free_since, now)) + duration_;
      gate->is_open = end <= now;
      gate->held_since = now;
      if (!gate->is_open) dispatching_.emplace(end, gate);
    }
    if (!gate->is_open) gate->held.push_back(id);
    return !gate->is_open;
  }

  // When the next dispatch ends.
  Time next_end() const { return dispatching_.empty() ? Time::max() : dispatching_.begin()->first; }

  // Opens the gate of that dispatch. Returns the first task that it held, and since when.
  std::pair<Id, Time> open_next() {
    const std::shared_ptr<Gate> gate = dispatching_.extract(dispatching_.begin()).mapped();
    gate->is_open = true;
    released_.insert(released_.end(), gate->held.begin(), gate->held.end());
    return {gate->held.front(), gate->held_since};
  }

  std::optional<Id> take_released() {
    if (released_.empty()) return std::nullopt;
    const Id id = released_.front();
    released_.pop_front();
    return id;
  }

 private:
  Time duration_;
  std::map<std::uint64_t, std::shared_ptr<Gate>> waiting_;
  std::multimap<Time, std::shared_ptr<Gate>> dispatching_;
  std::deque<Id> released_;
};

}  // namespace millrace
