#include "models/dram/service_admission.hpp"

#include <algorithm>

namespace millrace::dram {

ServiceAdmission::ServiceAdmission(Channel& channel, const DramParams& params)
    : channel_(channel),
      turn_bursts_(beats(params.controller.port_turn, params.burst_size()).count()),
      most_lag_(std::max(params.controller.starvation_limit, turn_bursts_)),
      arbiter_(2 * most_lag_) {
  channel.serve_by_precedence();
}

bool ServiceAdmission::offer(const Service& service, std::uint32_t port, Segment segment, Tick at) {
  advance(at);
  const bool had_work = !idle();
  segment.precedence = service.precedence;
  Side& side = sides_[segment.direction];
  auto lane = std::ranges::find_if(
      side.lanes, [&](const Lane& each) { return each.port == port && each.service == &service; });
  const bool is_new = lane == side.lanes.end();
  if (is_new) {
    if (spare_.empty()) spare_.emplace_back();
    lane = spare_.begin();
    side.lanes.splice(side.lanes.end(), spare_, lane);
    lane->service = &service;
    lane->port = port;
    if (!side.is_starved_turn && service.precedence < side.lanes.front().service->precedence)
      side.left = 0;
  }
  lane->segments.push(segment);
  if (is_new) admit(at);
  return had_work;
}

void ServiceAdmission::advance(Tick until) {
  while (has_waiting()) {
    const Tick at = channel_.advance_to_vacancy(until);
    if (at == never) return;
    admit(at);
  }
  channel_.advance(until);
}

ServiceArbiter::Place ServiceAdmission::settle_turn(Side& side) {
  const auto place_of = [this](const Lane& lane) { return arbiter_.place_of(claim_of(lane)); };
  if (side.left == 0) {
    const auto winner = std::ranges::min_element(side.lanes, {}, place_of);
    side.lanes.splice(side.lanes.begin(), side.lanes, winner);
    side.left = turn_bursts_;
    side.is_starved_turn = place_of(*winner).is_starved();
    arbiter_.begin_turn(claim_of(*winner));
  }
  // A lane may also starve in its own turn, while its direction is held back.
  ServiceArbiter::Place place = place_of(side.lanes.front());
  side.is_starved_turn = side.is_starved_turn || place.is_starved();
  if (side.is_starved_turn) place.tier = 0;
  return place;
}

// At most one of the two directions is held back at a time.
bool ServiceAdmission::is_held_back(Direction direction) {
  Side& own_side = sides_[direction];
  Side& other_side = sides_[opposite(direction)];
  if (other_side.lanes.empty()) {
    if (own_side.left == 0) settle_turn(own_side);
    return false;
  }
  const ServiceArbiter::Place own = settle_turn(own_side);
  const ServiceArbiter::Place other = settle_turn(other_side);
  if (own.tier != other.tier || own.is_starved()) return other.tier < own.tier;
  return (own.start - other.start) * other_side.lanes.front().service->weight >
         static_cast<double>(most_lag_);
}

void ServiceAdmission::admit(Tick at) {
  // A partial write also needs a place in the read queue, so writes are asked first.
  for (bool has_taken = true; has_taken;) {
    has_taken = admit(writing, at);
    has_taken = admit(reading, at) || has_taken;
  }
}

bool ServiceAdmission::admit(Direction direction, Tick at) {
  Side& side = sides_[direction];
  if (side.lanes.empty() || !channel_.may_take(direction, at) || is_held_back(direction))
    return false;
  Lane& lane = side.lanes.front();
  if (channel_.admit(lane.segments.front(), at) == 0) return false;

  arbiter_.charge({lane.service, 1});
  for (const Side& each : sides_) {
    for (const Lane& waiting : each.lanes) arbiter_.pass_over(claim_of(waiting));
  }
  if (lane.segments.front().bursts == 0) lane.segments.pop();
  if (--side.left != 0 && !lane.segments.empty()) return true;
  // What passed it during its turn does not count towards the next.
  if (side.is_starved_turn) arbiter_.begin_turn(claim_of(lane));
  side.left = 0;
  side.is_starved_turn = false;
  std::list<Lane>& next_home = lane.segments.empty() ? spare_ : side.lanes;
  next_home.splice(next_home.end(), side.lanes, side.lanes.begin());
  return true;
}

}  // namespace millrace::dram
