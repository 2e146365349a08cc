#include "models/dram/lockstep.hpp"

#include <algorithm>
#include <utility>

namespace millrace::dram {
namespace {

// A forced join saves little unless the groups go on to get the same work for about this long.
constexpr std::uint64_t long_streak_bursts = 1024;
// A channel must serve this many bursts for each burst of lag that a join discards.
constexpr std::uint64_t work_per_discarded_burst = 100;
// This cap keeps a long, even phase from paying for errors in the next phase.
constexpr std::uint64_t most_discarded_at_once = 128;
// Comparing two groups costs about as much as simulating a segment.
constexpr std::uint64_t segments_between_comparisons = 4;

}  // namespace

Lockstep::Lockstep(DramSystem& system, std::size_t ports)
    : system_(system), locator_(system.map()), members_(system.params().channels) {
  const DramParams& params = system.params();
  const std::uint64_t turn = beats(params.controller.port_turn, params.burst_size()).count();
  groups_.reserve(params.channels);
  for (std::size_t index = 0; index < params.channels; ++index) {
    groups_.push_back({ChannelArbiter(system.channel(index), ports, turn)});
  }
}

void Lockstep::form_first_group() {
  is_on_ = system_.params().controller.lockstep;
  if (!is_on_) return;
  for (ChannelIndex index = 0; index < members_.size(); ++index)
    system_.set_representative(index, 0);
  resize(0, static_cast<std::uint32_t>(members_.size()));
}

Lockstep::Reception Lockstep::offer(const Packet& packet, Tick at) {
  if (++serial_ == 1) form_first_group();
  if (packet.tag >= packets_.size()) packets_.resize(packet.tag + 1);
  packets_[packet.tag] = {{0}, serial_};

  Reception reception;
  Segment first{};
  DramLocation first_place{};
  bool first_is_whole = false;
  system_.cut(packet.range, packet.direction, packet.tag, [&](const Segment& segment) {
    const DramLocation place = locator_.locate(segment.first_burst);
    const bool is_whole = is_on_ && system_.is_whole(segment);
    if (!is_whole || !first_is_whole || segment.bursts != first.bursts ||
        !place.is_alike(first_place)) {
      if (!round_.empty()) offer_round(first, packet.port, at, reception);
      first = segment;
      first_place = place;
      first_is_whole = is_whole;
    }
    round_.push_back(place.channel);
  });
  offer_round(first, packet.port, at, reception);
  return reception;
}

void Lockstep::offer_round(const Segment& segment, std::uint32_t port, Tick at,
                           Reception& reception) {
  ++rounds_;
  offered_ += segment.bursts * round_.size();
  for (const ChannelIndex index : round_) {
    members_[index].latest_round = rounds_;
    members_[index].work += segment.bursts;
    const ChannelIndex group = system_.representative(index);
    if (groups_[group].in_round++ == 0) groups_in_round_.push_back(group);
  }
  for (ChannelIndex& group : groups_in_round_) {
    if (std::exchange(groups_[group].in_round, 0) != groups_[group].size) group = split(group);
  }
  if (groups_in_round_.size() > 1) join_where_possible(segment.bursts, at);

  for (const ChannelIndex group : groups_in_round_) {
    const bool had_work = groups_[group].arbiter.offer(port, segment, at);
    reception.met_others |= had_work && members_[group].latest_packet != serial_;
    packets_[segment.tag].progress.bursts_left += segment.bursts;
    ++groups_[group].segments;
    simulated_ += segment.bursts;
    list_as_busy(group);
  }
  for (const ChannelIndex index : round_) {
    if (std::exchange(members_[index].latest_packet, serial_) != serial_) ++reception.channels;
  }
  round_.clear();
  groups_in_round_.clear();
}

Lockstep::ChannelIndex Lockstep::split(ChannelIndex group) {
  const auto is_in_round = [this](ChannelIndex index) {
    return members_[index].latest_round == rounds_;
  };
  ChannelIndex other = no_group;
  std::uint32_t leaving = 0;
  for (ChannelIndex index = 0; index < members_.size(); ++index) {
    if (system_.representative(index) != group || is_in_round(index) == is_in_round(group))
      continue;
    if (leaving++ == 0) other = index;
    system_.set_representative(index, other);
  }
  groups_[other].arbiter.copy_state(groups_[group].arbiter);
  groups_[other].streak = {};
  groups_[other].arbiter.for_each_unserved([this](std::uint32_t tag, std::uint32_t bursts) {
    if (tag != no_tag) packets_[tag].progress.bursts_left += bursts;
  });
  resize(other, leaving);
  resize(group, groups_[group].size - leaving);
  list_as_busy(other);
  return is_in_round(group) ? group : other;
}

// The other groups join the largest, so that the fewest channels lose their state.
void Lockstep::join_where_possible(std::uint32_t bursts, Tick at) {
  const ChannelIndex largest = std::ranges::max(
      groups_in_round_, {}, [this](ChannelIndex group) { return groups_[group].size; });
  ChannelArbiter& target = groups_[largest].arbiter;
  target.advance(at);
  std::erase_if(groups_in_round_, [&](ChannelIndex group) {
    if (group == largest) return false;
    ChannelArbiter& arbiter = groups_[group].arbiter;
    arbiter.advance(at);
    const bool is_due = extends_streak(group, largest, bursts) &&
                        groups_[group].segments % segments_between_comparisons == 0;
    if (groups_[group].streak.bursts > long_streak_bursts) repeated_ += bursts;
    const bool are_idle = arbiter.idle() && target.idle();
    if (!is_due && !are_idle) return false;
    if (!arbiter.has_same_state(target, at) && !force_into_step(group, largest, at)) return false;
    join(group, largest, at);
    return true;
  });
}

// Once forcing has begun it goes on, since it keeps the repeated bursts from growing.
bool Lockstep::forces_joins() {
  const DramPolicyParams& policy = system_.params().controller;
  // Under the other policies the banks' timing sets the pace, so added constraints would slow it.
  const bool pins_set_pace = policy.page_policy == DramPolicyParams::PagePolicy::open &&
                             policy.scheduler == DramPolicyParams::Scheduler::fr_fcfs;
  // Only a quarter of the work that is foreseen counts, since it may prove less even.
  const std::uint64_t times = std::clamp<std::uint64_t>(foreseen_ / offered_ / 4, 1, 16);
  const bool would_pay =
      repeated_ * times >= policy.force_joins_after && 3 * repeated_ >= simulated_;
  is_forcing_ |= pins_set_pace && (would_pay || policy.force_joins_after == 0);
  return is_forcing_;
}

// The commands of `other` will count for `group` too, so they must be legal in both.
bool Lockstep::force_into_step(ChannelIndex group, ChannelIndex other, Tick at) {
  const std::uint64_t since = groups_[group].streak.first_packet;
  if (!forces_joins() || !system_.channel(group).has_same_rows(system_.channel(other)) ||
      !holds_only_since(group, since) || !holds_only_since(other, since) ||
      !pay_for_join(group, other, at)) {
    return false;
  }
  system_.channel(other).add_constraints(system_.channel(group), at);
  return true;
}

// Updates the streak, and returns whether neither group has had a segment alone since the last one
// that both had.
bool Lockstep::extends_streak(ChannelIndex group, ChannelIndex other, std::uint32_t bursts) {
  Streak& streak = groups_[group].streak;
  const std::uint64_t segments = groups_[group].segments;
  const std::uint64_t ahead = groups_[other].segments - segments;
  const bool goes_on =
      streak.group == other && streak.segments_ahead == ahead && streak.latest_segment == segments;
  streak = {other, ahead, segments + 1, goes_on ? streak.first_packet : serial_ + 1,
            goes_on ? streak.bursts + bursts : 0};
  return goes_on;
}

bool Lockstep::holds_only_since(ChannelIndex group, std::uint64_t first_packet) const {
  bool only = true;
  groups_[group].arbiter.for_each_unserved([&](std::uint32_t tag, std::uint32_t /*bursts*/) {
    only = only && tag != no_tag && packets_[tag].serial >= first_packet;
  });
  return only;
}

// A join costs the bursts by which the groups are apart, in their queues or in their timing
// constraints. No member may end up having moved more data than its pins could.
bool Lockstep::pay_for_join(ChannelIndex group, ChannelIndex other, Tick at) {
  const std::uint64_t own = groups_[group].arbiter.backlog(at);
  const std::uint64_t taken_on = groups_[other].arbiter.backlog(at);
  const Channel& channel = system_.channel(group);
  const std::uint64_t apart = std::max(std::max(own, taken_on) - std::min(own, taken_on),
                                       channel.skew(system_.channel(other), at));
  const std::uint64_t price = work_per_discarded_burst * apart;
  const DramParams& params = system_.params();
  const std::uint64_t most_moved =
      to_cycles(at).count() * params.pseudo_channels / params.timing.burst.count();

  const auto savings = [](const Member& member) {
    return std::min(member.work - member.used_up,
                    most_discarded_at_once * work_per_discarded_burst);
  };
  const auto is_member = [&](ChannelIndex index) { return system_.representative(index) == group; };
  for (const ChannelIndex index : round_) {
    const Member& member = members_[index];
    if (is_member(index) &&
        (savings(member) < price || (own > taken_on && member.work > most_moved + taken_on)))
      return false;
  }
  for (const ChannelIndex index : round_) {
    Member& member = members_[index];
    if (is_member(index)) member.used_up = member.work - savings(member) + price;
  }
  return true;
}

void Lockstep::join(ChannelIndex group, ChannelIndex other, Tick at) {
  const ChannelArbiter& arbiter = groups_[group].arbiter;
  arbiter.for_each_unserved([&](std::uint32_t tag, std::uint32_t bursts) {
    system_.served().push_back({tag, bursts, at});
  });
  const ChannelStats offset =
      arbiter.settled_stats(at).offset_from(groups_[other].arbiter.settled_stats(at));
  for (const ChannelIndex index : round_) {
    if (system_.representative(index) == group) system_.set_representative(index, other, offset);
  }
  resize(other, groups_[other].size + groups_[group].size);
  if (std::exchange(groups_[group].is_listed, false)) std::erase(busy_, group);
  for (ChannelGroup& each : groups_) {
    if (each.streak.group == group) each.streak = {};
  }
}

void Lockstep::resize(ChannelIndex group, std::uint32_t size) {
  groups_[group].size = size;
  system_.channel(group).represent(size);
}

void Lockstep::list_as_busy(ChannelIndex group) {
  if (!std::exchange(groups_[group].is_listed, true)) busy_.push_back(group);
}

Tick Lockstep::advance(Tick until) {
  Tick earliest = never;
  std::erase_if(busy_, [&](ChannelIndex index) {
    ChannelGroup& group = groups_[index];
    group.arbiter.advance(until);
    group.is_listed = !group.arbiter.idle();
    if (group.is_listed) earliest = std::min(earliest, group.arbiter.earliest_data_end());
    return !group.is_listed;
  });
  return earliest;
}

}  // namespace millrace::dram
