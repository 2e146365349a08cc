#pragma once

#include <optional>

#include "models/fabric/packets_in_flight.hpp"

namespace millrace::noc {

// Keeps those writes of one requester in order that touch the same bytes, though packets may
// overtake each other in a network. Such a write waits at its memory until all the requester's
// earlier writes have been accepted.
class WriteOrder {
 public:
  using Turn = std::uint64_t;

  // Call it for each write as it is sent. accept() may give `id` back.
  Turn add(const Payload& payload, AddressRange range, std::size_t id) {
    const bool must_wait = unaccepted_.latest_overlapping(range, 0, 1).has_value();
    unaccepted_.add(payload, range, 0);
    writes_.push({&payload, range.begin, id, must_wait});
    return first_turn_ + writes_.size() - 1;
  }

  // Returns whether a write that has arrived may go to its memory now.
  bool arrive(Turn turn) {
    Write& write = writes_[turn - first_turn_];
    write.is_held = write.must_wait && turn != first_turn_;
    return !write.is_held;
  }

  // Notes that a memory has accepted a write. Returns a held one that may now follow.
  std::optional<std::size_t> accept(Turn turn) {
    Write& write = writes_[turn - first_turn_];
    unaccepted_.remove(*write.payload, write.address);
    write.payload = nullptr;
    for (; !writes_.empty() && writes_.front().payload == nullptr; ++first_turn_) writes_.pop();
    if (writes_.empty() || !writes_.front().is_held) return std::nullopt;
    writes_.front().is_held = false;
    return writes_.front().id;
  }

 private:
  struct Write {
    const Payload* payload;  // It is null once the write has been accepted.
    Address address;
    std::size_t id;
    bool must_wait;
    bool is_held = false;
  };

  PacketsInFlight unaccepted_;
  Fifo<Write> writes_;
  Turn first_turn_ = 0;
};

}  // namespace millrace::noc
