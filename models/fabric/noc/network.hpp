#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "models/fabric/noc/event_wheel.hpp"
#include "models/fabric/noc/link_stats.hpp"
#include "models/fabric/noc/multicast_tree.hpp"
#include "models/kit/base/fifo.hpp"
#include "models/kit/base/random.hpp"
#include "models/kit/base/slots.hpp"

namespace millrace::noc {

// Each class has virtual channels of its own, so that none can block another. A miss is a request
// that a cache must have served before it can take more.
enum class MessageClass : std::uint8_t { request, reply, multicast, miss };
inline constexpr std::size_t class_count = 4;

struct Message {
  static constexpr std::uint32_t nobody = UINT32_MAX;

  NodeId source = 0, destination = 0;
  std::uint32_t flits = 1;
  MessageClass kind = MessageClass::request;
  // A source has two queues for each class, so that reads need not wait behind writes.
  bool is_of_write = false;
  std::uint64_t bytes = 0;
  std::uint64_t tag = 0;
  std::uint32_t sender = nobody;              // It is told when the tail has left the source.
  std::shared_ptr<const MulticastTree> tree;  // A multicast has this in place of `destination`.
};

// A message whose tail has reached a destination, and how it spent its time.
struct Delivery {
  std::uint64_t tag;
  MessageClass kind;
  NodeId node;
  std::uint32_t flits;
  std::uint32_t hops;
  Cycle created, arrived;
  // Its pieces waited so long while other packets crossed: into or out of the network, and between
  // routers. Waits for room, which have their cause further on, are in neither.
  Cycle port_wait, link_wait;
  Cycle backlog_since;  // One of those links had been busy since then.
};

// One network of input-queued wormhole routers, with virtual channels, credits and routes in the
// order of dimensions. It needs no kernel: its owner calls run_until().
//
// The flits of a packet move in pieces. A piece takes a link for a cycle a flit, and may leave a
// router before its last flit has come, so there is one event for each piece and hop. A piece is
// half a buffer, unless `turns` makes it longer, and a multicast is one piece.
class Network {
 public:
  // Both may send further messages.
  struct Handlers {
    std::function<void(const Delivery&)> on_delivery;
    std::function<void(std::uint32_t sender, MessageClass kind)> on_sent;
  };

  Network(const FabricParams& params, const Grid& grid, const Routing& routing, Handlers handlers);

  // The message joins its source's queue, which has no bound, in cycle `when`. No later cycle may
  // have been run.
  void send(Message message, Cycle when);
  // While a node is closed to a class, no further packet of that class begins to leave there.
  void set_closed(NodeId node, MessageClass kind, bool is_closed, Cycle when);

  // The next cycle in which something happens, or `never`.
  Cycle next_event() const { return events_.next(); }
  // Runs all cycles up to and including `last`.
  void run_until(Cycle last);

  const Routing& routing() const { return routing_; }
  // What the routers and links of a route take, without the ways in and out.
  Cycle route_cycles(std::size_t hops) const { return (hops + 1) * router_ + hops * link_; }
  Cycle ways_in_and_out() const { return ways_in_and_out_; }
  // The cycles that a lone packet loses if a buffer does not cover the round trip of a credit.
  Cycle stalls_of(std::uint32_t flits) const {
    return credit_loop() > buffer_ ? (flits - 1) / buffer_ * (credit_loop() - buffer_) : 0;
  }
  // Adds those of all its links: by node, and then by Port.
  void append_stats(std::vector<LinkStats>& all) const {
    for (const Link& link : links_) all.push_back(link.stats);
  }

 private:
  using Index = std::uint32_t;
  static constexpr Index none = UINT32_MAX;

  struct Packet {
    Message message;
    Grid::Steps steps;  // Its head has these still to go.
    Grid::Steps whole_way;
    std::uint32_t piece;
    std::uint32_t undelivered;
    Cycle created, port_wait = 0, link_wait = 0, backlog_since = never;
  };
  struct Piece {
    Index packet;
    std::uint32_t flits;
    Cycle ready;
    bool is_head, is_tail;
  };
  struct Credits {
    Cycle due;
    std::uint32_t count;
  };
  // A virtual channel, or a source's queue. It has the buffer at the end of a link, and what the
  // link's start knows of that.
  struct Channel {
    Cycle vacant_from = 0;  // It is `never` while a packet has the channel.
    std::uint32_t credits = 0;
    bool is_starved = false;    // A piece waits for credits that are not yet on their way.
    std::uint8_t branches = 0;  // The first piece has yet to take so many links.
    Fifo<Credits> returning;
    Fifo<Piece> pieces;
    Cycle next_start = 0;
    NodeId node = 0;
    Index feeder = none;             // This link leads here. A source's queue has none.
    Index link = none, next = none;  // The rest of a packet follows its head by these.
  };
  // The first piece of a channel asks for a link.
  struct Bid {
    Cycle ready;
    Index channel;
    Index next;  // It is `none` until a head has been given one of the link's channels,
    Index first_choice, choices;  // which is among these.
  };
  struct Link {
    std::vector<Bid> bids;  // They are in the order of their turns.
    Cycle free = 0, busy_since = 0, review = never;
    NodeId to = 0;
    Port port = Port::x_up;
    std::uint8_t closed = 0;  // This has a bit for each class.
    std::array<Index, class_count> first_channel{none, none, none, none};
    LinkStats stats;
  };
  enum class Side { any, before_dateline, past_dateline };
  enum class Step : std::uint16_t { review, sent, deliver };
  struct Event {
    Step step;
    std::uint16_t detail;  // This is the node of a delivery, or the class of what was sent.
    Index id;
  };

  static Index link_of(NodeId node, Port port) {
    return static_cast<Index>(node * port_count + static_cast<std::size_t>(port));
  }
  // A credit takes the link's latency, and one more cycle.
  Cycle credit_loop() const { return router_ + 2 * link_ + 1; }
  std::uint32_t piece_of(const Message& message) const;
  Index queue_for(const Message& message);
  void open_channels(Index link, MessageClass kind);
  void schedule_review(Index link, Cycle when);

  void offer_first_piece(Index channel);
  void route_head(Index channel, Cycle ready);
  Side side_for(const Packet& packet, NodeId node, std::size_t dimension) const;
  void bid_for_channel(Index channel, Port port, Side side, Cycle ready);
  void place_bid(Index link, const Bid& bid);

  void review(Index link_id);
  Cycle earliest_start(const Link& link, Bid& bid);
  Cycle claim_channel(const Link& link, Bid& bid);
  void take_credits(Channel& channel) const;
  void grant(Index link_id, const Bid& bid);
  void account(Link& link, Packet& packet, const Piece& piece, Cycle ready) const;
  void vacate(Channel& channel, const Piece& piece);
  void deliver(Index packet_id, NodeId node);

  Grid grid_;
  Routing routing_;
  Handlers handlers_;
  Arbitration arbitration_;
  Cycle router_, link_, ways_in_and_out_;
  std::uint32_t virtual_channels_, buffer_, usual_piece_, turns_;

  std::vector<Link> links_;
  std::vector<Channel> channels_;  // A channel is made when it is first needed.
  std::vector<Index> queues_;      // These are the sources', by node, class and direction.
  Slots<Packet> packets_;
  EventWheel<Event> events_;
  Cycle now_ = 0;
  Random coins_{0};
};

}  // namespace millrace::noc
