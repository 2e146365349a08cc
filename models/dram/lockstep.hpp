#pragma once

#include <vector>

#include "models/dram/channel_arbiter.hpp"
#include "models/dram/dram_system.hpp"

namespace millrace::dram {

// Takes packets through the channels, and simulates channels that get the same work only once.
//
// A packet that spans many channels asks each for the same banks, rows and columns at the same
// time. So channels form groups, and one member represents each group. A group splits, with no loss
// of accuracy, when a packet tells its members apart. Groups join again when they hold the same
// requests. A join discards how far one had fallen behind, so each channel may discard only a small
// share of its work.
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
  // Advances the channels, and returns the earliest tick at which unserved data could end.
  Tick advance(Tick until);
  // Calls take(tag, data_end) for each packet that has been served whole since the last call.
  template <class Take>
  void take_finished(Take take) {
    for (const Served& served : system_.served()) {
      Progress& progress = packets_[served.tag].progress;
      if (progress.add(served)) take(served.tag, progress.data_end);
    }
    system_.served().clear();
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
  void join_where_possible(Tick at);
  bool extends_streak(ChannelIndex group, ChannelIndex other);
  bool holds_only_since(ChannelIndex group, std::uint64_t first_packet) const;
  bool pay_for_join(ChannelIndex group, ChannelIndex other, Tick at);
  void join(ChannelIndex group, ChannelIndex other, Tick at);
  void resize(ChannelIndex group, std::uint32_t size);
  void list_as_busy(ChannelIndex group);

  DramSystem& system_;
  Locator locator_;
  bool is_on_ = false;
  std::vector<Member> members_;
  std::vector<ChannelGroup> groups_;
  std::vector<ChannelIndex> busy_;
  std::vector<Unfinished> packets_;  // indexed by tag
  std::uint64_t serial_ = 0, rounds_ = 0;
  std::vector<ChannelIndex> round_, groups_in_round_;
};

}  // namespace millrace::dram
