#pragma once

#include "models/dram/channel.hpp"
#include "models/kit/base/slots.hpp"

namespace millrace::dram {

// Admits the ports' segments to one channel's queues in round robin, keeping each port's order.
// Reads and writes are arbitrated separately, so that one full queue does not hold up the other.
class ChannelArbiter {
 public:
  ChannelArbiter(Channel& channel, std::size_t ports, std::uint64_t turn_bursts)
      : channel_(&channel), port_queues_(ports), turn_bursts_(turn_bursts) {}

  // `at` must be a rising edge, and never decrease. Returns whether the channel had other work.
  bool offer(std::uint32_t port, const Segment& segment, Tick at);
  void advance(Tick until);

  bool idle() const { return waiting_.empty() && channel_->idle(); }
  // The data of an unserved burst cannot end before this tick.
  Tick earliest_data_end() const {
    const Tick vacancy = waiting_.empty() ? never : channel_->booked_vacancy();
    return std::min(channel_->next_service(), vacancy) +
           channel_->least_latency(waiting_writes_ != 0);
  }

  // Copies the state of another arbiter of the same memory, and of that arbiter's channel.
  void copy_state(const ChannelArbiter& other);
  // Whether both arbiters and their channels, advanced to `at`, will do the same from now on.
  bool has_same_state(const ChannelArbiter& other, Tick at) const;
  // Calls visit(tag, bursts) for everything that was offered and is not yet served.
  template <class Visit>
  void for_each_unserved(Visit visit) const {
    for_each_waiting([&](const Segment& segment) { visit(segment.tag, segment.bursts); });
    channel_->for_each_unserved([&](std::uint32_t tag) { visit(tag, 1); });
  }
  // The number of offered bursts whose column commands come after `at`.
  std::uint64_t backlog(Tick at) const;
  // See Channel::settled_stats.
  ChannelStats settled_stats(Tick at) const { return channel_->settled_stats(at, outside()); }

 private:
  static constexpr std::uint32_t none = 0xFFFF'FFFF;
  struct Waiting {
    Segment segment;
    std::uint32_t next = none;
  };
  struct PortQueue {
    std::uint32_t head = none, tail = none;
  };
  struct RoundRobin {
    Fifo<std::uint32_t> ports;  // the ports whose first segment has this direction
    std::uint64_t used = 0;     // the bursts that the first port has had in its turn
  };

  template <class Visit>
  void for_each_waiting(Visit visit) const {
    for (const RoundRobin& round_robin : round_robins_) {
      for (std::size_t turn = 0; turn < round_robin.ports.size(); ++turn) {
        for (auto slot = port_queues_[round_robin.ports[turn]].head; slot != none;
             slot = waiting_[slot].next) {
          visit(waiting_[slot].segment);
        }
      }
    }
  }
  // The number of bursts that wait outside the channel, by direction.
  std::array<std::uint64_t, 2> outside() const;
  bool has_same_segments(const ChannelArbiter& other, std::uint32_t port) const;
  Tick feed(Direction direction, Tick until);
  void admit(Tick at);
  // These two return whether a port moved to the other direction's round robin.
  bool admit(Direction direction, Tick at);
  bool count_taken(Direction direction, std::uint32_t bursts);

  Channel* channel_;
  Slots<Waiting> waiting_;
  std::size_t waiting_writes_ = 0;
  bool writes_are_due_ = false;
  std::vector<PortQueue> port_queues_;
  std::array<RoundRobin, 2> round_robins_;
  std::uint64_t turn_bursts_;
};

}  // namespace millrace::dram
