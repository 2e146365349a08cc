#pragma once

#include <array>
#include <list>
#include <optional>

#include "models/dram/channel.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace::dram {

// Admits segments to one channel's queues by the services of their owners, and among the ports of
// one owner in round robin. It takes the place of a ChannelArbiter.
//
// Reads and writes have turns of their own, so that both queues stay full. One direction is held
// back while the other has a better precedence waiting, or an owner that is far behind its share.
class ServiceAdmission {
 public:
  ServiceAdmission(Channel& channel, const DramParams& params);

  // `at` must be a rising edge, and never decrease. Returns whether the channel had other work.
  bool offer(const Service& service, std::uint32_t port, Segment segment, Tick at);
  void advance(Tick until);

  bool idle() const { return !has_waiting() && channel_.idle(); }
  // The data of an unserved burst cannot end before this tick.
  Tick earliest_data_end() const {
    return channel_.next_service() + channel_.least_latency(!sides_[writing].lanes.empty());
  }

 private:
  // The segments of one owner that came by one port.
  struct Lane {
    const Service* service;
    std::uint32_t port;
    Fifo<Segment> segments;
  };
  // The first lane has the turn, if `left` is not zero. No lane is empty.
  struct Side {
    std::list<Lane> lanes;
    std::uint64_t left = 0;
    bool is_starved_turn = false;  // No better precedence cuts such a turn short.
  };

  bool has_waiting() const {
    return !sides_[reading].lanes.empty() || !sides_[writing].lanes.empty();
  }
  Claim claim_of(const Lane& lane) const { return {lane.service, turn_bursts_}; }
  // Gives the turn to the lane that should have it now, and returns that lane's place.
  ServiceArbiter::Place settle_turn(Side& side);
  bool is_held_back(Direction direction);
  void admit(Tick at);
  bool admit(Direction direction, Tick at);

  Channel& channel_;
  std::uint64_t turn_bursts_;
  std::uint64_t most_lag_;  // An owner may fall so many bursts behind one of the other direction.
  ServiceArbiter arbiter_;
  std::array<Side, 2> sides_;
  std::list<Lane> spare_;
};

}  // namespace millrace::dram
