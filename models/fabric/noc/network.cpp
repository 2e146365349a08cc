#include "models/fabric/noc/network.hpp"

#include <algorithm>
#include <cstdlib>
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
      queues_(grid.size() * class_count * 2, none) {
  const std::uint64_t given = params.network.buffer;
  buffer_ = static_cast<std::uint32_t>(
      given != 0 ? given : std::clamp<Cycle>(credit_loop(), usual_buffer, INT32_MAX));
  // Two halves of an odd buffer may be too little for a stream that the whole one sustains.
  usual_piece_ = buffer_ == credit_loop() && buffer_ % 2 != 0 ? buffer_ : std::max(1U, buffer_ / 2);
  // Longer pieces would hide that such short buffers slow a packet down.
  turns_ = buffer_ < credit_loop() ? 0 : static_cast<std::uint32_t>(params.network.turns);
  for (Index id = 0; id < links_.size(); ++id) {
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

Network::Index Network::queue_for(const Message& message) {
  const std::size_t kind = message.source * class_count + static_cast<std::size_t>(message.kind);
  Index& queue = queues_[2 * kind + (message.is_of_write ? 1 : 0)];
  if (queue == none) {
    queue = static_cast<Index>(channels_.size());
    channels_.push_back({.node = message.source});
  }
  return queue;
}

void Network::open_channels(Index link, MessageClass kind) {
  links_[link].first_channel[static_cast<std::size_t>(kind)] = static_cast<Index>(channels_.size());
  channels_.resize(channels_.size() + virtual_channels_,
                   {.credits = buffer_, .node = links_[link].to, .feeder = link});
}

void Network::send(Message message, Cycle when) {
  const Index queue = queue_for(message);
  const std::uint32_t flits = message.flits;
  const std::uint32_t piece = piece_of(message);
  const Grid::Steps steps =
      grid_.steps(routing_, message.source, message.destination, grid_.wraps() ? coins_.next() : 0);
  const auto copies =
      static_cast<std::uint32_t>(message.tree ? message.tree->destinations().size() : 1);
  const auto id =
      static_cast<Index>(packets_.add({std::move(message), steps, steps, piece, copies, when}));
  // It waits as one long piece, from which grant() cuts the real ones.
  Fifo<Piece>& pieces = channels_[queue].pieces;
  pieces.push({id, flits, when, true, true});
  if (pieces.size() == 1) offer_first_piece(queue);
}

void Network::set_closed(NodeId node, MessageClass kind, bool is_closed, Cycle when) {
  const Index id = link_of(node, Port::ejection);
  Link& link = links_[id];
  link.closed = is_closed ? link.closed | bit_of(kind) : link.closed & ~bit_of(kind);
  if (!is_closed && !link.bids.empty()) schedule_review(id, when);
}

void Network::run_until(Cycle last) {
  while (events_.next() <= last && events_.next() != never) {
    now_ = events_.next();
    events_.run_next([this](Event event) {
      if (event.step == Step::review) {
        review(event.id);
      } else if (event.step == Step::deliver) {
        deliver(event.id, event.detail);
      } else {
        handlers_.on_sent(event.id, static_cast<MessageClass>(event.detail));
      }
    });
  }
}

// Only a link's earliest review counts, and that schedules any further one.
inline void Network::schedule_review(Index link, Cycle when) {
  when = std::max(when, links_[link].free);
  if (when >= links_[link].review) return;
  links_[link].review = when;
  events_.push(when, {Step::review, 0, link});
}

inline void Network::offer_first_piece(Index channel) {
  const Channel& from = channels_[channel];
  const Piece& piece = from.pieces.front();
  const Cycle ready = std::max(piece.ready, from.next_start);
  if (piece.is_head) return route_head(channel, ready);
  place_bid(from.link, {ready, channel, from.next, none, 0});
}

void Network::route_head(Index channel, Cycle ready) {
  const NodeId node = channels_[channel].node;
  Packet& packet = packets_[channels_[channel].pieces.front().packet];
  if (channels_[channel].feeder == none)
    return bid_for_channel(channel, Port::injection, Side::any, ready);
  if (packet.message.tree) {
    const auto [ports, past_dateline] = packet.message.tree->fork_at(node);
    for (unsigned bit = 0; bit <= static_cast<unsigned>(Port::ejection); ++bit) {
      if ((ports >> bit & 1U) == 0) continue;
      const auto port = static_cast<Port>(bit);
      const Side side = !grid_.wraps() || port == Port::ejection ? Side::any
                        : (past_dateline >> bit & 1U) != 0       ? Side::past_dateline
                                                                 : Side::before_dateline;
      bid_for_channel(channel, port, side, ready);
    }
    return;
  }
  const std::size_t dimension =
      packet.steps[routing_.first] != 0 ? routing_.first : 1 - routing_.first;
  int& steps = packet.steps[dimension];
  if (steps == 0) return bid_for_channel(channel, Port::ejection, Side::any, ready);
  bid_for_channel(channel, port_along(dimension, steps), side_for(packet, node, dimension), ready);
  steps += steps < 0 ? 1 : -1;
}

// The link that joins a dimension's edges is its dateline. Packets that cross it have half the
// channels, and no others cross it, so neither half can wait for itself in a circle. Where links go
// one way, those packets can come full circle, and so they change halves once they have crossed.
inline Network::Side Network::side_for(const Packet& packet, NodeId node,
                                       std::size_t dimension) const {
  if (!grid_.wraps()) return Side::any;
  const bool crosses =
      routing_.way[dimension] != 0
          ? grid_.passes_edge(node, dimension, packet.steps[dimension])
          : grid_.passes_edge(packet.message.source, dimension, packet.whole_way[dimension]);
  return crosses ? Side::before_dateline : Side::past_dateline;
}

inline void Network::bid_for_channel(Index channel, Port port, Side side, Cycle ready) {
  const Index link = link_of(channels_[channel].node, port);
  const MessageClass kind = packets_[channels_[channel].pieces.front().packet].message.kind;
  const Index& first = links_[link].first_channel[static_cast<std::size_t>(kind)];
  if (first == none) open_channels(link, kind);
  const Index half = virtual_channels_ / 2;
  const Index skipped = side == Side::past_dateline ? half : 0;
  const Index choices = side == Side::before_dateline ? half : virtual_channels_ - skipped;
  place_bid(link, {ready, channel, none, first + skipped, choices});
}

inline void Network::place_bid(Index link, const Bid& bid) {
  ++channels_[bid.channel].branches;
  std::vector<Bid>& bids = links_[link].bids;
  bids.push_back(bid);
  if (arbitration_ == Arbitration::priority) [[unlikely]] {
    std::ranges::stable_partition(bids, [this](const Bid& each) {
      const Index feeder = channels_[each.channel].feeder;
      return feeder != none && links_[feeder].port != Port::injection;
    });
  }
  schedule_review(link, bid.ready);
}

inline void Network::take_credits(Channel& channel) const {
  while (!channel.returning.empty() && channel.returning.front().due <= now_)
    channel.credits += channel.returning.pop().count;
}

// Gives a head the vacant channel with the most room. Failing that, it returns when one will be
// vacant, as far as that is known.
inline Cycle Network::claim_channel(const Link& link, Bid& bid) {
  if (link.closed != 0) {
    const Packet& packet = packets_[channels_[bid.channel].pieces.front().packet];
    if ((link.closed & bit_of(packet.message.kind)) != 0) return never;
  }
  Cycle soonest = never;
  for (Index id = bid.first_choice; id < bid.first_choice + bid.choices; ++id) {
    Channel& channel = channels_[id];
    soonest = std::min(soonest, channel.vacant_from);
    if (channel.vacant_from > now_) continue;
    take_credits(channel);
    if (bid.next == none || channel.credits > channels_[bid.next].credits) bid.next = id;
    if (channel.credits == buffer_) break;
  }
  if (bid.next != none) channels_[bid.next].vacant_from = never;
  return soonest;
}

// Returns `never` if that depends on an event that will ask for a review itself.
inline Cycle Network::earliest_start(const Link& link, Bid& bid) {
  if (bid.ready > now_) return bid.ready;
  if (bid.next == none) {
    const Cycle vacancy = claim_channel(link, bid);
    if (bid.next == none) return vacancy;
  }
  if (link.port == Port::ejection) return now_;
  const Piece& piece = channels_[bid.channel].pieces.front();
  Channel& next = channels_[bid.next];
  take_credits(next);
  if (next.credits >= std::min({piece.flits, packets_[piece.packet].piece, buffer_})) return now_;
  next.is_starved = next.returning.empty();
  return next.is_starved ? never : next.returning.front().due;
}

void Network::review(Index link_id) {
  Link& link = links_[link_id];
  if (link.review != now_) return;
  link.review = never;
  Cycle soonest = never;
  for (auto bid = link.bids.begin(); bid != link.bids.end(); ++bid) {
    const Cycle start = earliest_start(link, *bid);
    if (start > now_) {
      soonest = std::min(soonest, start);
      continue;
    }
    const Bid winner = *bid;
    link.bids.erase(bid);
    grant(link_id, winner);
    soonest = never;
    for (const Bid& other : link.bids) soonest = std::min(soonest, other.ready);
    break;
  }
  schedule_review(link_id, soonest);
}

inline void Network::account(Link& link, Packet& packet, const Piece& piece, Cycle ready) const {
  // A link that idles only between two packets of one channel is as busy as it can be.
  if (now_ > link.free + 1) link.busy_since = now_;
  link.free = now_ + piece.flits;
  link.stats.flits += piece.flits;
  if (piece.is_head) {
    ready = piece.ready;
    ++link.stats.packets;
    link.stats.bytes += packet.message.bytes;
    link.stats.wait_cycles += now_ - ready;
  }
  if (const Cycle wait = now_ - std::max(ready, link.busy_since); wait != 0) {
    (link.port < Port::ejection ? packet.link_wait : packet.port_wait) += wait;
    packet.backlog_since = std::min(packet.backlog_since, link.busy_since);
  }
}

// Takes a piece out of its channel. The next packet there needs a cycle to be given a channel in
// turn.
inline void Network::vacate(Channel& channel, const Piece& piece) {
  channel.next_start = now_ + piece.flits;
  if (channel.feeder == none && !piece.is_tail) {
    channel.pieces.front().flits -= piece.flits;
    channel.pieces.front().is_head = false;
    return;
  }
  channel.pieces.pop();
  if (channel.feeder == none) {
    const Message& message = packets_[piece.packet].message;
    if (message.sender == Message::nobody) return;
    return events_.push(channel.next_start,
                        {Step::sent, static_cast<std::uint16_t>(message.kind), message.sender});
  }
  if (piece.is_tail) ++channel.next_start;
  const Cycle due = now_ + link_ + 1;
  channel.returning.push({due, std::min(piece.flits, buffer_)});
  if (std::exchange(channel.is_starved, false)) schedule_review(channel.feeder, due);
}

inline void Network::grant(Index link_id, const Bid& bid) {
  Link& link = links_[link_id];
  Channel& from = channels_[bid.channel];
  Channel& next = channels_[bid.next];
  Piece piece = from.pieces.front();
  Packet& packet = packets_[piece.packet];
  if (piece.flits > packet.piece)
    piece = {piece.packet, packet.piece, piece.ready, piece.is_head, false};
  account(link, packet, piece, bid.ready);
  if (piece.is_tail) next.vacant_from = link.free + (link.port == Port::injection ? 0 : 1);
  from.link = link_id;
  from.next = bid.next;
  const bool has_left = --from.branches == 0;
  if (has_left) vacate(from, piece);
  const bool has_more = has_left && !from.pieces.empty();

  if (link.port != Port::ejection) {
    next.credits -= std::min(piece.flits, buffer_);
    piece.ready = now_ + router_ + (link.port == Port::injection ? 0 : link_);
    next.pieces.push(piece);
    if (next.pieces.size() == 1) offer_first_piece(bid.next);
  } else if (piece.is_tail) {
    events_.push(link.free - 1 + ways_in_and_out_,
                 {Step::deliver, static_cast<std::uint16_t>(link.to), piece.packet});
  }
  if (has_more) offer_first_piece(bid.channel);
}

void Network::deliver(Index packet_id, NodeId node) {
  Packet& packet = packets_[packet_id];
  const Message& message = packet.message;
  const auto [x, y] = message.tree ? grid_.steps(routing_, message.source, node) : packet.whole_way;
  const Delivery delivery{message.tag,
                          message.kind,
                          node,
                          message.flits,
                          static_cast<std::uint32_t>(std::abs(x) + std::abs(y)),
                          packet.created,
                          now_,
                          packet.port_wait,
                          packet.link_wait,
                          packet.backlog_since};
  if (--packet.undelivered == 0) packets_.remove(packet_id);
  handlers_.on_delivery(delivery);
}

}  // namespace millrace::noc
