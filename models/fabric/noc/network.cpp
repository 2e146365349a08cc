#include "models/fabric/noc/network.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>
#include <utility>

namespace millrace::noc {
namespace {

constexpr std::uint64_t usual_buffer = 32;

std::uint8_t bit_of(MessageClass kind) {
  return static_cast<std::uint8_t>(1U << static_cast<unsigned>(kind));
}

}  // namespace

Network::Network(const FabricParams& params, const Grid& grid, const Routing& routing,
                 Handlers handlers)
    : grid_(grid),
      routing_(routing),
      handlers_(std::move(handlers)),
      arbitration_(params.arbitration),
      router_(std::max<Cycle>(1, to_cycles(params.network.router_latency, params.clock).count())),
      link_(to_cycles(params.network.link_latency, params.clock).count()),
      ways_in_and_out_(to_cycles(params.latency, params.clock).count()),
      virtual_channels_(static_cast<std::uint32_t>(params.network.virtual_channels)),
      links_(grid.size() * port_count),
      queues_(grid.size() * class_count * 2) {
  const std::uint64_t given = params.network.buffer;
  buffer_ = static_cast<std::uint32_t>(
      given != 0 ? given : std::clamp<Cycle>(credit_loop(), usual_buffer, INT32_MAX));
  // Two halves of an odd buffer may be too little for a stream that the whole one sustains.
  usual_piece_ = buffer_ == credit_loop() && buffer_ % 2 != 0 ? buffer_ : std::max(1U, buffer_ / 2);
  // Longer pieces would hide that such short buffers slow a packet down.
  turns_ = buffer_ < credit_loop() ? 0 : static_cast<std::uint32_t>(params.network.turns);
  for (NodeId id = 0; id < links_.size(); ++id) {
    links_[id].port = static_cast<Port>(id % port_count);
    links_[id].to = grid.neighbour(id / port_count, links_[id].port);
  }
}

// A multicast that held one link while it waited for another could deadlock.
std::uint32_t Network::piece_of(const Message& message) const {
  if (message.tree) return message.flits;
  if (arbitration_ == Arbitration::interleaved) return 1;
  if (turns_ == 0 || message.flits <= std::uint64_t{usual_piece_} * turns_) return usual_piece_;
  // Each of these waits for an empty buffer, so a shorter one would leave the link idle after it.
  const std::uint32_t pieces = std::clamp(message.flits / buffer_, 1U, turns_);
  return static_cast<std::uint32_t>(ceil_div(message.flits, pieces));
}

// The link that joins a dimension's edges is its dateline. Packets that cross it have half the
// channels, and no others cross it, so neither half can wait for itself in a circle. Where links go
// one way, those packets can come full circle, and so they change halves once they have crossed.
void Network::plan_route(Packet& packet) {
  const NodeId source = packet.message.source;
  const Grid::Steps steps =
      grid_.steps(routing_, source, packet.message.destination, grid_.wraps() ? coins_.next() : 0);
  packet.leg = packet.hops = 0;
  std::size_t count = 0;
  packet.legs[count++] = {Port::injection, 1, 0};
  for (const std::size_t dimension : {routing_.first, 1 - routing_.first}) {
    const int way = steps[dimension];
    const auto hops = static_cast<std::uint16_t>(std::abs(way));
    Leg& leg = packet.legs[count] = {port_along(dimension, way), hops, hops};
    if (grid_.wraps() && grid_.passes_edge(source, dimension, way)) {
      const int end = grid_.coordinate(packet.message.destination, dimension);
      const int beyond =
          way > 0 ? end
                  : static_cast<int>(dimension == 0 ? grid_.columns() : grid_.rows()) - 1 - end;
      leg.past_dateline = static_cast<std::uint16_t>(routing_.way[dimension] == 0 ? 0 : beyond);
    }
    count += hops != 0 ? 1 : 0;
    packet.hops += hops;
  }
  packet.legs[count] = {Port::ejection, 1, 0};
}

[[gnu::noinline]] Network::Channel* Network::open_channels(std::size_t count, NodeId node,
                                                           Link* feeder) {
  return channels_.emplace_back(count, Channel{.credits = buffer_, .feeder = feeder, .node = node})
      .data();
}

void Network::send(Message message, Cycle when) {
  const std::size_t kind = message.source * class_count + static_cast<std::size_t>(message.kind);
  const std::size_t index = 2 * kind + (message.is_of_write ? 1 : 0);
  Channel*& queue = message.service == nullptr
                        ? queues_[index]
                        : entry_for(service_queues_, queues_.size(), index, *message.service);
  if (queue == nullptr) queue = open_channels(1, message.source, nullptr);
  if (spare_packets_.empty()) spare_packets_.push_back(&packets_.emplace_back());
  Packet& packet = *spare_packets_.back();
  spare_packets_.pop_back();
  packet.piece = piece_of(message);
  packet.undelivered =
      static_cast<std::uint32_t>(message.tree ? message.tree->destinations().size() : 1);
  packet.created = when;
  packet.backlog_since = never;
  packet.waits = {};
  packet.message = std::move(message);
  plan_route(packet);
  // It waits as one long piece, from which the real ones are cut as they leave.
  enqueue(*queue, {&packet, when, packet.message.flits, true, true});
}

void Network::set_closed(NodeId node, MessageClass kind, bool is_closed, Cycle when) {
  Link& link = link_at(node, Port::ejection);
  link.closed = is_closed ? link.closed | bit_of(kind) : link.closed & ~bit_of(kind);
  if (!is_closed && !link.bids.empty()) reviews_.push(when, &link);
}

// Nearly all of a run's time goes here, in steps of a few instructions each.
[[gnu::flatten]] void Network::run_until(Cycle last) {
  for (Cycle next = next_event(); next <= last && next != never; next = next_event()) {
    now_ = next;
    return_credits();
    if (notices_.next() == now_) notices_.run_next([this](Notice notice) { announce(notice); });
    if (bids_.next() == now_) bids_.run_next([this](Bid bid) { place_bid(bid); });
    if (reviews_.next() == now_) reviews_.run_next([this](Link* link) { review(*link); });
  }
}

inline void Network::enqueue(Channel& channel, const Piece& piece) {
  if (channel.pieces++ != 0) return channel.later.push(piece);
  channel.first = piece;
  offer_first_piece(channel);
}

inline void Network::offer_first_piece(Channel& from) {
  const Cycle ready = std::max(from.first.ready, from.next_start);
  from.branches = 1;
  if (!from.first.is_head) return bids_.push(ready, {&from, from.next, 0});
  Packet& packet = *from.first.packet;
  if (packet.message.tree && from.feeder != nullptr) return offer_multicast(from, ready);
  Leg& leg = packet.legs[packet.leg];
  offer_head(from, leg.port, leg.hops <= leg.past_dateline, ready);
  packet.leg += --leg.hops == 0 ? 1U : 0U;
}

[[gnu::noinline]] void Network::offer_multicast(Channel& from, Cycle ready) {
  const auto [ports, past_dateline] = from.first.packet->message.tree->fork_at(from.node);
  from.branches = 0;
  for (unsigned bit = 0; bit <= static_cast<unsigned>(Port::ejection); ++bit) {
    if ((ports >> bit & 1U) == 0) continue;
    ++from.branches;
    offer_head(from, static_cast<Port>(bit), (past_dateline >> bit & 1U) != 0, ready);
  }
}

inline void Network::offer_head(Channel& from, Port port, bool is_past_dateline, Cycle ready) {
  Link& link = link_at(from.node, port);
  const Message& message = from.first.packet->message;
  const auto kind = static_cast<std::size_t>(message.kind);
  Channel*& first = message.service == nullptr
                        ? link.channels[kind]
                        : entry_for(service_channels_, links_.size() * class_count,
                                    (&link - links_.data()) * class_count + kind, *message.service);
  if (first == nullptr) first = open_channels(virtual_channels_, link.to, &link);
  Bid bid{&from, first, virtual_channels_};
  if (grid_.wraps() && port < Port::ejection) {
    const std::uint32_t half = virtual_channels_ / 2;
    bid.to += is_past_dateline ? half : 0;
    bid.choices = is_past_dateline ? virtual_channels_ - half : half;
  }
  bids_.push(ready, bid);
}

inline void Network::return_credits() {
  while (!returning_.empty() && returning_.front().due <= now_) {
    const auto [due, channel, count] = returning_.pop();
    channel->credits += count;
    if (!channel->is_starved) continue;
    channel->is_starved = false;
    --starved_;
    reviews_.push(now_, channel->feeder);
  }
}

inline void Network::place_bid(Bid bid) {
  Link& link = *bid.to->feeder;
  // Where turns go by arrival, the first bid for a free link need not wait to see the others.
  const bool goes_by_arrival = arbitration_ != Arbitration::priority;
  if (goes_by_arrival && arbiters_.empty() && link.free <= now_ && link.bids.empty() &&
      try_grant(link, bid))
    return;
  link.bids.push_back(bid);
  if (!goes_by_arrival) {
    std::ranges::stable_partition(link.bids, [](const Bid& each) {
      return each.from->feeder != nullptr && each.from->feeder->port != Port::injection;
    });
  }
  schedule_review(link, std::max(now_, link.free));
}

inline void Network::schedule_review(Link& link, Cycle when) {
  if (std::exchange(link.review, when) != when) reviews_.push(when, &link);
}

// A bid that cannot be granted waits for something that will ask for another review.
inline void Network::review(Link& link) {
  if (link.review == now_) link.review = never;
  const bool is_by_service = !arbiters_.empty() && link.free <= now_;
  if (is_by_service) order_by_service(link);
  for (auto bid = link.bids.begin(); link.free <= now_ && bid != link.bids.end(); ++bid) {
    const Claim claim = is_by_service ? claim_of(*bid) : Claim{};
    if (!try_grant(link, *bid)) continue;
    link.bids.erase(bid);
    if (is_by_service) charge_service(link, claim);
    break;
  }
  if (!link.bids.empty() && link.free > now_) schedule_review(link, link.free);
}

// Gives a head the vacant channel with the most room, if there is one.
inline bool Network::claim_channel(Link& link, Bid& bid) {
  if (link.closed != 0 && (link.closed & bit_of(bid.from->first.packet->message.kind)) != 0)
    return false;
  Channel* best = nullptr;
  for (Channel& channel : std::span(bid.to, bid.choices)) {
    if (channel.vacant_from > now_) continue;
    if (best == nullptr || channel.credits > best->credits) best = &channel;
    if (channel.credits == buffer_) break;
  }
  if (best == nullptr) {
    // The channel that the link last served may still have its idle cycle.
    if (link.free == now_) schedule_review(link, now_ + 1);
    return false;
  }
  best->vacant_from = never;
  bid.to = best;
  bid.choices = 0;
  return true;
}

// The channels of an ejection never spend their credits.
inline bool Network::try_grant(Link& link, Bid& bid) {
  if (bid.choices != 0 && !claim_channel(link, bid)) return false;
  const Piece& piece = bid.from->first;
  const std::uint32_t flits = std::min(piece.flits, piece.packet->piece);
  if (bid.to->credits < std::min(flits, buffer_)) {
    if (!std::exchange(bid.to->is_starved, true)) ++starved_;
    return false;
  }
  grant(link, *bid.from, *bid.to, flits);
  return true;
}

inline void Network::grant(Link& link, Channel& from, Channel& to, std::uint32_t flits) {
  Packet* const packet = from.first.packet;
  const bool is_head = from.first.is_head;
  const bool is_tail = from.first.is_tail && flits == from.first.flits;
  account(link, from, flits);
  const Cycle after_router = link.port == Port::injection ? 0 : 1;
  if (is_tail) {
    to.vacant_from = link.free + after_router;
  } else {
    from.next = &to;
  }
  if (--from.branches == 0) vacate(from, flits, is_tail);

  if (link.port != Port::ejection) {
    to.credits -= std::min(flits, buffer_);
    enqueue(to, {packet, now_ + router_ + link_ * after_router, flits, is_head, is_tail});
  } else if (is_tail) {
    notices_.push(link.free - 1 + ways_in_and_out_, {packet, link.to, packet->message.kind});
  }
}

inline void Network::account(Link& link, const Channel& from, std::uint32_t flits) const {
  // A link that idles only between two packets of one channel is as busy as it can be.
  link.busy_since = now_ > link.free + 1 ? now_ : link.busy_since;
  link.free = now_ + flits;
  link.stats.flits += flits;
  Packet& packet = *from.first.packet;
  Cycle ready = from.first.ready;
  if (from.first.is_head) {
    ++link.stats.packets;
    link.stats.bytes += packet.message.bytes;
    link.stats.wait_cycles += now_ - ready;
  } else {
    ready = std::max(ready, from.next_start);
  }
  if (const Cycle wait = now_ - std::max(ready, link.busy_since); wait != 0) {
    packet.waits[link.port < Port::ejection ? 0 : 1] += wait;
    packet.backlog_since = std::min(packet.backlog_since, link.busy_since);
  }
}

// Takes a piece out of its channel. The next packet there needs a cycle to be given a channel in
// turn.
inline void Network::vacate(Channel& from, std::uint32_t flits, bool is_tail) {
  from.next_start = now_ + flits;
  if (from.feeder != nullptr) {
    from.next_start += is_tail ? 1 : 0;
    returning_.push({now_ + link_ + 1, &from, std::min(flits, buffer_)});
  } else if (!is_tail) {
    from.first.flits -= flits;
    from.first.is_head = false;
    return offer_first_piece(from);
  } else if (const Message& message = from.first.packet->message;
             message.sender != Message::nobody) {
    notices_.push(from.next_start, {nullptr, message.sender, message.kind});
  }
  if (--from.pieces == 0) return;
  from.first = from.later.pop();
  offer_first_piece(from);
}

void Network::announce(const Notice& notice) {
  if (notice.packet == nullptr) return handlers_.on_sent(notice.node_or_sender, notice.kind);
  Packet& packet = *notice.packet;
  const Message& message = packet.message;
  const NodeId node = notice.node_or_sender;
  const std::size_t hops = message.tree ? grid_.hops(routing_, message.source, node) : packet.hops;
  const Delivery delivery{message.tag,
                          message.kind,
                          node,
                          message.flits,
                          static_cast<std::uint32_t>(hops),
                          packet.created,
                          now_,
                          packet.waits[1],
                          packet.waits[0],
                          packet.backlog_since};
  if (--packet.undelivered == 0) spare_packets_.push_back(&packet);
  handlers_.on_delivery(delivery);
}

}  // namespace millrace::noc
