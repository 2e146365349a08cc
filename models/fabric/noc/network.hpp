#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "models/fabric/noc/event_wheel.hpp"
#include "models/fabric/noc/link_stats.hpp"
#include "models/fabric/noc/multicast_tree.hpp"
#include "models/kit/base/fifo.hpp"
#include "models/kit/base/random.hpp"
#include "models/kit/tlm/service.hpp"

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
  // Each service has queues and virtual channels of its own, and links arbitrate between them.
  const Service* service = nullptr;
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
// half a buffer, unless `turns` makes it longer, and a multicast is one piece. In each cycle the
// credits that are due return, the pieces that are ready bid for their links, and then the
// links choose among their bids.
class Network {
 public:
  // Both may send further messages.
  struct Handlers {
    std::function<void(const Delivery&)> on_delivery;
    std::function<void(std::uint32_t sender, MessageClass kind)> on_sent;
  };

  Network(const FabricParams& params, const Grid& grid, const Routing& routing, Handlers handlers);
  Network(const Network&) = delete;
  Network& operator=(const Network&) = delete;

  // The message joins its source's queue, which has no bound, in cycle `when`. No later cycle may
  // have been run.
  void send(Message message, Cycle when);
  // While a node is closed to a class, no further packet of that class begins to leave there.
  void set_closed(NodeId node, MessageClass kind, bool is_closed, Cycle when);

  // The next cycle in which something happens, or `never`.
  Cycle next_event() const {
    const Cycle credit = starved_ == 0 || returning_.empty() ? never : returning_.front().due;
    return std::min({credit, notices_.next(), bids_.next(), reviews_.next()});
  }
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
  struct Link;

  // A straight part of a route, or the link into or out of the network.
  struct Leg {
    Port port;
    std::uint16_t hops;           // The head has so many still to go.
    std::uint16_t past_dateline;  // On so many of the last it keeps to the upper channels.
  };
  struct Packet {
    std::array<Leg, 4> legs;
    std::uint32_t leg;
    std::uint32_t piece;
    Cycle backlog_since;
    std::array<Cycle, 2> waits;  // These are between routers, and at the nodes' own links.
    Message message;
    std::uint32_t undelivered, hops;
    Cycle created;
  };
  struct Piece {
    Packet* packet;
    Cycle ready;
    std::uint32_t flits;
    bool is_head, is_tail;
  };
  // A virtual channel, or a source's queue. It has the buffer at the end of a link, and what the
  // link's start knows of that.
  struct Channel {
    Cycle vacant_from = 0;  // It is `never` while a packet has the channel.
    std::uint32_t credits = 0;
    std::uint32_t pieces = 0;
    Piece first;
    Cycle next_start = 0;
    Link* feeder = nullptr;  // This link leads here. A source's queue has none.
    NodeId node = 0;
    std::uint16_t branches = 0;  // The first piece has yet to take so many links.
    bool is_starved = false;     // A piece waits for credits.
    Channel* next = nullptr;     // The rest of a packet follows its head there.
    Fifo<Piece> later;
  };
  struct Credits {
    Cycle due;
    Channel* channel;
    std::uint32_t count;
  };
  // The first piece of a channel asks for the link to another.
  struct Bid {
    Channel* from;
    Channel* to;
    // Until a head has been given a channel, it may have any of so many from that one on.
    std::uint32_t choices;
  };
  struct Link {
    Cycle free = 0, busy_since = 0;
    LinkStats stats;
    Port port = Port::x_up;
    std::uint8_t closed = 0;  // This has a bit for each class.
    NodeId to = 0;
    std::vector<Bid> bids;  // They are in the order of their turns.
    Cycle review = never;
    std::array<Channel*, class_count> channels{};  // They are made when they are first needed.
  };
  // A packet's tail has reached a node, or without a packet, has left its sender.
  struct Notice {
    Packet* packet;
    std::uint32_t node_or_sender;
    MessageClass kind;
  };

  Link& link_at(NodeId node, Port port) {
    return links_[node * port_count + static_cast<std::size_t>(port)];
  }
  // A credit takes the link's latency, and one more cycle.
  Cycle credit_loop() const { return router_ + 2 * link_ + 1; }
  std::uint32_t piece_of(const Message& message) const;
  void plan_route(Packet& packet);
  Channel* open_channels(std::size_t count, NodeId node, Link* feeder);

  void enqueue(Channel& channel, const Piece& piece);
  void offer_first_piece(Channel& from);
  void offer_multicast(Channel& from, Cycle ready);
  void offer_head(Channel& from, Port port, bool is_past_dateline, Cycle ready);

  // These are in network_services.cpp.
  using ChannelsByService = std::vector<std::vector<Channel*>>;
  [[gnu::noinline]] Channel*& entry_for(ChannelsByService& table, std::size_t size,
                                        std::size_t index, const Service& service);
  static Claim claim_of(const Bid& bid);
  ServiceArbiter& arbiter_of(const Link& link) { return arbiters_[&link - links_.data()]; }
  [[gnu::noinline]] void order_by_service(Link& link);
  [[gnu::noinline]] void charge_service(const Link& link, const Claim& granted);

  void return_credits();
  void place_bid(Bid bid);
  void schedule_review(Link& link, Cycle when);
  void review(Link& link);
  bool claim_channel(Link& link, Bid& bid);
  bool try_grant(Link& link, Bid& bid);
  void grant(Link& link, Channel& from, Channel& to, std::uint32_t flits);
  void account(Link& link, const Channel& from, std::uint32_t flits) const;
  void vacate(Channel& from, std::uint32_t flits, bool is_tail);
  void announce(const Notice& notice);

  Grid grid_;
  Routing routing_;
  Handlers handlers_;
  Arbitration arbitration_;
  Cycle router_, link_, ways_in_and_out_;
  std::uint32_t virtual_channels_, buffer_, usual_piece_, turns_;

  std::vector<Link> links_;
  std::vector<std::vector<Channel>> channels_;
  std::vector<Channel*> queues_;  // These are the sources', by node, class and direction.
  // For each service, these stand in for `queues_` and for the links' `channels`.
  ChannelsByService service_queues_, service_channels_;
  std::vector<ServiceArbiter> arbiters_;  // Each link has one, once a message has had a service.
  std::deque<Packet> packets_;
  std::vector<Packet*> spare_packets_;

  Fifo<Credits> returning_;  // All credits take equally long, so these are in order.
  std::size_t starved_ = 0;
  EventWheel<Notice> notices_;
  EventWheel<Bid> bids_;
  EventWheel<Link*> reviews_;
  Cycle now_ = 0;
  Random coins_{0};
};

}  // namespace millrace::noc
