#pragma once

#include <algorithm>
#include <vector>

#include "models/dram/channel_arbiter.hpp"
#include "models/dram/dram_system.hpp"

namespace millrace::dram {

// Takes packets through the channels, and simulates channels that get the same work only once.
//
// A packet that spans many channels asks each for the same banks, rows and columns at the same
// time. So channels form groups, and one member represents each group. A group splits when a packet
// tells its members apart, and groups join when they reach the same state. Neither changes a time.
//
// Under a full load, a group that fell behind stays behind. Forcing it into step discards its lag,
// and even a shift of one cycle grows into other contention, which moves the latency percentiles of
// a short run by tens of percent. So joins are forced only once a run has spent real host time on
// work that they would have saved, or is sure to, and each channel may discard only a small share
// of its work.
class Lockstep {
 public:
  struct Packet {
    AddressRange range;
    Direction direction;
    std::uint32_t port;
    std::uint32_t tag;  // The tag must be small, and unique among unfinished packets.
  };
  struct Reception {
    std::uint32_t channels = 0;  // the number of channels that the packet uses
    bool met_others = false;
  };

  // `system` must outlive this object.
  Lockstep(DramSystem& system, std::size_t ports);

  // `at` must be a rising edge, and never decrease.
  Reception offer(const Packet& packet, Tick at);
  // At least so many more bursts are known to be coming, in work like that so far.
  void foresee(std::uint64_t bursts) { foreseen_ = std::max(foreseen_, offered_ + bursts); }
  // Advances the channels, and returns the earliest tick at which unserved data could end.
  Tick advance(Tick until);
  // Calls take(tag, data_end) for each packet that has been served whole since the last call.
  // The packets come in the order of their offers, which does not depend on the groups.
  template <class Take>
  void take_finished(Take take) {
    for (const Served& served : system_.served()) {
      if (packets_[served.tag].progress.add(served)) finished_.push_back(served.tag);
    }
    system_.served().clear();
    if (finished_.size() > 1) {
      std::ranges::sort(finished_, {}, [this](std::uint32_t tag) { return packets_[tag].serial; });
    }
    for (const std::uint32_t tag : finished_) take(tag, packets_[tag].progress.data_end);
    finished_.clear();
  }

 private:
  using ChannelIndex = std::uint32_t;
  static constexpr ChannelIndex no_group = 0xFFFF'FFFF;

  struct Unfinished {
    Progress progress;
    std::uint64_t serial;
  };
  struct Member {
    std::uint64_t latest_packet = 0;
    std::uint64_t latest_round = 0;
    std::uint64_t work = 0;     // the bursts that the channel was given
    std::uint64_t used_up = 0;  // the part of `work` that has paid for joins
  };
  // Records since when a group has been given exactly the same segments as another.
  struct Streak {
    ChannelIndex group = no_group;
    std::uint64_t segments_ahead = 0;  // how many more segments the other group has had
    std::uint64_t latest_segment = 0;
    std::uint64_t first_packet = 0;
    std::uint64_t bursts = 0;
  };
  // A group has the index of the channel that represents it.
  struct ChannelGroup {
    ChannelArbiter arbiter;
    std::uint32_t size = 1;
    std::uint32_t in_round = 0;
    std::uint64_t segments = 0;
    bool is_listed = false;  // The group is in `busy_`.
    Streak streak;
  };

  void form_first_group();
  // Offers the same segment to all channels in `round_`, which is called a round.
  void offer_round(const Segment& segment, std::uint32_t port, Tick at, Reception& reception);
  // Splits a group by who is in the round, and returns the part that is.
  ChannelIndex split(ChannelIndex group);
  void join_where_possible(std::uint32_t bursts, Tick at);
  bool forces_joins();
  // Prepares a join of groups whose states differ, and returns whether that is allowed.
  bool force_into_step(ChannelIndex group, ChannelIndex other, Tick at);
  bool extends_streak(ChannelIndex group, ChannelIndex other, std::uint32_t bursts);
  bool holds_only_since(ChannelIndex group, std::uint64_t first_packet) const;
  bool pay_for_join(ChannelIndex group, ChannelIndex other, Tick at);
  void join(ChannelIndex group, ChannelIndex other, Tick at);
  void resize(ChannelIndex group, std::uint32_t size);
  void list_as_busy(ChannelIndex group);

  DramSystem& system_;
  Locator locator_;
  bool is_on_ = false, is_forcing_ = false;
  std::vector<Member> members_;
  std::vector<ChannelGroup> groups_;
  std::vector<ChannelIndex> busy_;
  std::vector<Unfinished> packets_;  // indexed by tag
  std::vector<std::uint32_t> finished_;
  std::uint64_t serial_ = 0, rounds_ = 0;
  std::uint64_t offered_ = 0, foreseen_ = 0;  // bursts, counted for each channel
  std::uint64_t simulated_ = 0;               // bursts, counted once for each group
  std::uint64_t repeated_ = 0;                // the part of them that came late in a long streak
  std::vector<ChannelIndex> round_, groups_in_round_;
};

}  // namespace millrace::dram
