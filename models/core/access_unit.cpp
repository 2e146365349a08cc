#include "models/core/access_unit.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace millrace {

AccessUnit::AccessUnit(const sc_core::sc_module_name& name, Clock clock, std::size_t most_in_flight,
                       Source source)
    : sc_module(name), clock_(clock), most_in_flight_(most_in_flight), source_(std::move(source)) {}

InitiatorPort::Handlers AccessUnit::handlers() {
  return {.on_response =
              [this](const Payload& response) {
                take_response(response);
                return true;
              },
          .on_accepted =
              [this] {
                awaits_acceptance_ = false;
                wake();
              }};
}

void AccessUnit::issue() {
  if (exhausted_ || awaits_acceptance_) return;
  if (!next_) {
    next_ = source_();
    exhausted_ = !next_;
    if (exhausted_) return;
    next_->not_before = next_->not_before.value_or(now());
    next_edge_ = std::max(next_edge_, clock_.edge_from(*next_->not_before));
  }
  const Cycles edge = clock_.edge_from(now());
  if (edge < next_edge_) return wake();
  if (must_wait(*next_)) return;

  const Access access = *std::exchange(next_, std::nullopt);
  Packet& packet = pool_.make(access.is_write, access.range.begin, access.range.size, 0);
  in_flight_.push_back({&packet, access});
  ++traffic_.of(access.is_write).issued;
  activity_.set_occupied(now(), true);
  next_edge_ = edge + 1_cycles;
  awaits_acceptance_ = true;
  (access.is_write ? writes_ : reads_).send(packet);
}

bool AccessUnit::must_wait(const Access& access) const {
  return in_flight_.size() == most_in_flight_ ||
         std::ranges::any_of(in_flight_, [&access](const InFlight& other) {
           return other.access.range.overlaps(access.range) &&
                  (access.is_write || other.access.is_write);
         });
}

void AccessUnit::take_response(const Payload& response) {
  if (!response.is_response_ok()) {
    throw std::runtime_error(std::string(name()) + " got " + response.get_response_string());
  }
  const auto done = std::ranges::find(in_flight_, &response, &InFlight::payload);
  const Access& access = done->access;
  traffic_.of(access.is_write).complete(access.range.size, now() - *access.not_before);
  *done = in_flight_.back();
  in_flight_.pop_back();
  activity_.set_occupied(now(), !in_flight_.empty());
  last_response_ = now();
  if (next_) wake();
}

}  // namespace millrace
