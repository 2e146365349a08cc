#include "models/fabric/noc/tree_reservations.hpp"

#include <algorithm>
#include <utility>

namespace millrace::noc {

using Reservation = NetworkParams::Reservation;

TreeReservations::TreeReservations(const FabricParams& params, Network& network)
    : network_(network),
      mode_(params.network.reservation),
      fixed_latency_(to_cycles(params.latency, params.clock).count()),
      hop_latency_(to_cycles(params.network.reservation_latency, params.clock).count()) {}

void TreeReservations::submit(Message message, Cycle now) {
  if (mode_ == Reservation::none) return network_.send(std::move(message), now);
  const std::uint32_t id = message.sender;
  senders_[id].waiting.push_back(std::move(message));
  release_if_done(id, now);
  send_what_may_go(senders_[id], now);
}

void TreeReservations::note_sent(std::uint32_t sender, Cycle now) {
  if (mode_ == Reservation::none) return;
  --senders_[sender].unsent;
  release_if_done(sender, now);
}

void TreeReservations::end_write(std::uint32_t sender, Cycle now) {
  --senders_[sender].unanswered;
  release_if_done(sender, now);
}

bool TreeReservations::continues_series(const Sender& sender) const {
  return mode_ == Reservation::series && sender.reserved && !sender.waiting.empty() &&
         sender.waiting.front().tree == sender.reserved;
}

void TreeReservations::send_first(Sender& sender, Cycle when) {
  ++sender.unsent;
  network_.send(std::move(sender.waiting.front()), when);
  sender.waiting.pop_front();
}

// A sender gets its whole tree at once or nothing, so no two can wait for each other.
void TreeReservations::send_what_may_go(Sender& sender, Cycle now) {
  if (!sender.reserved && !sender.waiting.empty()) {
    const std::shared_ptr<const MulticastTree>& tree = sender.waiting.front().tree;
    const bool is_taken = std::ranges::any_of(senders_, [&](const auto& other) {
      return other.second.reserved && other.second.reserved->meets(*tree);
    });
    if (is_taken) return;
    sender.reserved = tree;
    send_first(sender, now + fixed_latency_ + hop_latency_ * sender.reserved->depth());
  }
  while (continues_series(sender)) send_first(sender, now);
}

void TreeReservations::release_if_done(std::uint32_t id, Cycle now) {
  Sender& sender = senders_[id];
  if (!sender.reserved || sender.unsent != 0 || continues_series(sender)) return;
  if (mode_ == Reservation::series && sender.waiting.empty() && sender.unanswered != 0) return;
  sender.reserved = nullptr;
  // The others have their turns first.
  const auto next = senders_.upper_bound(id);
  for (auto each = next; each != senders_.end(); ++each) send_what_may_go(each->second, now);
  for (auto each = senders_.begin(); each != next; ++each) send_what_may_go(each->second, now);
}

}  // namespace millrace::noc
