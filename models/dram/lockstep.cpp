#include "models/dram/lockstep.hpp"

#include <algorithm>
#include <utility>

namespace millrace::dram {
namespace {

// A channel must serve this many bursts for each burst of lag that a join discards.
constexpr std::uint64_t work_to_forget = 100;
// This cap keeps a long, even phase from paying for errors in the next phase.
constexpr std::uint64_t most_forgotten_at_once = 128;
// Comparing two groups costs about as much as simulating a segment.
constexpr std::uint64_t pieces_between_comparisons = 4;

}  // namespace

Lockstep::Lockstep(DramSystem& system, std::size_t ports)
    : system_(system), locator_(system.map()), members_(system.params().channels) {
  const DramParams& params = system.params();
  const std::uint64_t turn = beats(params.controller.port_turn, params.burst_size()).count();
  teams_.reserve(params.channels);
  for (std::size_t index = 0; index < params.channels; ++index) {
    teams_.push_back({ChannelArbiter(system.channel(index), ports, turn)});
  }
}

// A command log must show what each channel really did.
void Lockstep::form_first_team() {
  is_on_ = system_.params().controller.lockstep && !system_.logs_commands();
  if (!is_on_) return;
  for (ChannelIndex index = 0; index < members_.size(); ++index) system_.share(index, 0);
  resize(0, static_cast<std::uint32_t>(members_.size()));
}

Lockstep::Reception Lockstep::offer(const Packet& packet, Tick at) {
  if (++serial_ == 1) form_first_team();
  if (packet.tag >= packets_.size()) packets_.resize(packet.tag + 1);
  packets_[packet.tag] = {{0}, serial_};

  Reception reception;
  Piece first{};
  DramLocation first_place{};
  bool first_is_whole = false;
  system_.cut(packet.range, packet.direction, packet.tag, [&](const Piece& piece) {
    const DramLocation place = locator_.locate(piece.first_burst);
    const bool is_whole = is_on_ && system_.is_whole(piece);
    if (!is_whole || !first_is_whole || piece.bursts != first.bursts ||
        !place.is_alike(first_place)) {
      if (!round_.empty()) offer_round(first, packet.port, at, reception);
      first = piece;
      first_place = place;
      first_is_whole = is_whole;
    }
    round_.push_back(place.channel);
  });
  offer_round(first, packet.port, at, reception);
  return reception;
}

void Lockstep::offer_round(const Piece& piece, std::uint32_t port, Tick at, Reception& reception) {
  ++rounds_;
  for (const ChannelIndex index : round_) {
    members_[index].latest_round = rounds_;
    members_[index].work += piece.bursts;
    const ChannelIndex team = system_.stand_in(index);
    if (teams_[team].in_round++ == 0) teams_in_round_.push_back(team);
  }
  for (ChannelIndex& team : teams_in_round_) {
    if (std::exchange(teams_[team].in_round, 0) != teams_[team].size) team = split(team);
  }
  if (teams_in_round_.size() > 1) join_where_possible(at);

  for (const ChannelIndex team : teams_in_round_) {
    const bool had_work = teams_[team].arbiter.offer(port, piece, at);
    reception.met_others |= had_work && members_[team].latest_packet != serial_;
    packets_[piece.tag].progress.bursts_left += piece.bursts;
    ++teams_[team].pieces;
    list_as_busy(team);
  }
  for (const ChannelIndex index : round_) {
    if (std::exchange(members_[index].latest_packet, serial_) != serial_) ++reception.channels;
  }
  round_.clear();
  teams_in_round_.clear();
}

Lockstep::ChannelIndex Lockstep::split(ChannelIndex team) {
  const auto is_in_round = [this](ChannelIndex index) {
    return members_[index].latest_round == rounds_;
  };
  ChannelIndex other = nobody;
  std::uint32_t leaving = 0;
  for (ChannelIndex index = 0; index < members_.size(); ++index) {
    if (system_.stand_in(index) != team || is_in_round(index) == is_in_round(team)) continue;
    if (leaving++ == 0) other = index;
    system_.share(index, other);
  }
  teams_[other].arbiter.mirror(teams_[team].arbiter);
  teams_[other].company = {};
  teams_[other].arbiter.for_each_unserved([this](std::uint32_t tag, std::uint32_t bursts) {
    if (tag != no_tag) packets_[tag].progress.bursts_left += bursts;
  });
  resize(other, leaving);
  resize(team, teams_[team].size - leaving);
  list_as_busy(other);
  return is_in_round(team) ? team : other;
}

// The other groups join the largest, so that the fewest channels lose their state.
void Lockstep::join_where_possible(Tick at) {
  const ChannelIndex largest = std::ranges::max(
      teams_in_round_, {}, [this](ChannelIndex team) { return teams_[team].size; });
  ChannelArbiter& lead = teams_[largest].arbiter;
  lead.advance(at);
  std::erase_if(teams_in_round_, [&](ChannelIndex team) {
    if (team == largest) return false;
    ChannelArbiter& arbiter = teams_[team].arbiter;
    arbiter.advance(at);
    const bool is_due =
        keeps_company(team, largest) && teams_[team].pieces % pieces_between_comparisons == 0;
    const bool are_idle = arbiter.idle() && lead.idle();
    if (!is_due && !are_idle) return false;
    const std::uint64_t since = teams_[team].company.first_packet;
    if (!holds_only_since(team, since) || !holds_only_since(largest, since) ||
        !pay_for_join(team, largest, at)) {
      return false;
    }
    join(team, largest, at);
    return true;
  });
}

// Updates the streak, and returns whether neither group has had a segment alone since the last one
// that both had.
bool Lockstep::keeps_company(ChannelIndex team, ChannelIndex other) {
  Company& company = teams_[team].company;
  const std::uint64_t pieces = teams_[team].pieces;
  const std::uint64_t ahead = teams_[other].pieces - pieces;
  const bool goes_on =
      company.team == other && company.pieces_ahead == ahead && company.latest_piece == pieces;
  company = {other, ahead, pieces + 1, goes_on ? company.first_packet : serial_ + 1};
  return goes_on;
}

bool Lockstep::holds_only_since(ChannelIndex team, std::uint64_t first_packet) const {
  bool only = true;
  teams_[team].arbiter.for_each_unserved([&](std::uint32_t tag, std::uint32_t /*bursts*/) {
    only = only && tag != no_tag && packets_[tag].serial >= first_packet;
  });
  return only;
}

// A join costs the bursts by which the groups are apart, in their queues or in their timing
// constraints, plus one for each bank with a different row open. No member may end up having moved
// more data than its pins could.
bool Lockstep::pay_for_join(ChannelIndex team, ChannelIndex other, Tick at) {
  const std::uint64_t own = teams_[team].arbiter.backlog(at);
  const std::uint64_t taken_on = teams_[other].arbiter.backlog(at);
  const Channel& channel = system_.channel(team);
  const std::uint64_t apart = std::max(std::max(own, taken_on) - std::min(own, taken_on),
                                       channel.skew(system_.channel(other), at));
  const std::uint64_t price =
      work_to_forget * (apart + channel.rows_unlike(system_.channel(other)));
  const DramParams& params = system_.params();
  const std::uint64_t most_moved =
      to_cycles(at).count() * params.pseudo_channels / params.timing.burst.count();

  const auto savings = [](const Member& member) {
    return std::min(member.work - member.used_up, most_forgotten_at_once * work_to_forget);
  };
  const auto is_member = [&](ChannelIndex index) { return system_.stand_in(index) == team; };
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

void Lockstep::join(ChannelIndex team, ChannelIndex other, Tick at) {
  const ChannelArbiter& arbiter = teams_[team].arbiter;
  arbiter.for_each_unserved([&](std::uint32_t tag, std::uint32_t bursts) {
    system_.served().push_back({tag, bursts, at});
  });
  const ChannelStats lead =
      arbiter.settled_stats(at).lead_over(teams_[other].arbiter.settled_stats(at));
  for (const ChannelIndex index : round_) {
    if (system_.stand_in(index) == team) system_.share(index, other, lead);
  }
  resize(other, teams_[other].size + teams_[team].size);
  if (std::exchange(teams_[team].is_listed, false)) std::erase(busy_, team);
  for (Team& each : teams_) {
    if (each.company.team == team) each.company = {};
  }
}

void Lockstep::resize(ChannelIndex team, std::uint32_t size) {
  teams_[team].size = size;
  system_.channel(team).stand_for(size);
}

void Lockstep::list_as_busy(ChannelIndex team) {
  if (!std::exchange(teams_[team].is_listed, true)) busy_.push_back(team);
}

Tick Lockstep::advance(Tick until) {
  Tick earliest = never;
  std::erase_if(busy_, [&](ChannelIndex index) {
    Team& team = teams_[index];
    team.arbiter.advance(until);
    team.is_listed = !team.arbiter.idle();
    if (team.is_listed) earliest = std::min(earliest, team.arbiter.earliest_data_end());
    return !team.is_listed;
  });
  return earliest;
}

}  // namespace millrace::dram
