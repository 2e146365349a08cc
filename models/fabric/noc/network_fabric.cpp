#include "models/fabric/noc/network_fabric.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "models/fabric/fabric_causes.hpp"
#include "models/fabric/noc/delivery_causes.hpp"
#include "models/kit/tlm/attributes.hpp"
#include "models/kit/tlm/multicast.hpp"
#include "models/kit/tlm/network_choice.hpp"

namespace millrace {

using noc::MessageClass;

NetworkFabric::Entry::Entry(NetworkFabric& fabric, std::size_t index)
    : port(sc_core::sc_gen_unique_name("input"),
           {.on_request =
                [&fabric, index](Payload& payload, Time offered) {
                  return fabric.take_request(index, payload, offered);
                },
            .on_debug = [&fabric,
                         index](Payload& payload) { return fabric.debug(index, payload); }}) {}

NetworkFabric::Exit::Exit(NetworkFabric& fabric, std::size_t index)
    : port(sc_core::sc_gen_unique_name("output"),
           {.on_response =
                [&fabric, index](Payload& payload) { return fabric.take_response(index, payload); },
            .on_accepted = [&fabric, index] { fabric.note_accepted(index); }}) {}

NetworkFabric::Plane::Plane(NetworkFabric& fabric, std::size_t index)
    : network(fabric.params_, fabric.grid_, noc::Routing(fabric.params_.network.routings[index]),
              {.on_delivery =
                   [&fabric](const noc::Delivery& delivery) { fabric.take_delivery(delivery); },
               .on_sent = [&fabric, index](
                              std::uint32_t sender,
                              MessageClass kind) { fabric.note_sent(index, sender, kind); }}),
      reservations(fabric.params_, network),
      waiting(fabric.grid_.size() * noc::class_count) {}

NetworkFabric::NetworkFabric(const sc_core::sc_module_name& name, const FabricParams& params,
                             FabricLayout layout)
    : sc_module(name),
      params_(params),
      layout_(std::move(layout)),
      decoder_(this->name(), layout_.routes),
      grid_(params, layout_.requesters + decoder_.endpoint_count()) {
  if (!params.is_network())
    throw std::invalid_argument(std::string(this->name()) + ": a crossbar is no network");
  params.check();
  layout_.check_ports(this->name());
  place_on_nodes();
  open_sockets();
  for (std::size_t i = 0; i < params.network_count(); ++i) planes_.emplace_back(*this, i);
}

void NetworkFabric::place_on_nodes() {
  std::size_t placed = 0;
  const auto next_node = [&] { return static_cast<noc::NodeId>(placed++ % grid_.size()); };
  if (layout_.requester_nodes.empty())
    std::generate_n(std::back_inserter(layout_.requester_nodes), layout_.requesters, next_node);
  if (layout_.sites.empty()) {
    for (std::size_t i = 0; i < decoder_.endpoint_count(); ++i)
      layout_.sites.push_back({{next_node()}});
  }
  bool is_sound = layout_.requester_nodes.size() == layout_.requesters &&
                  layout_.sites.size() == decoder_.endpoint_count();
  if (layout_.cached) {
    is_sound = is_sound && layout_.cached->endpoint < decoder_.endpoint_count();
    layout_.sites.push_back(layout_.cached->memory);
    layout_.shared_ports.emplace_back();
  }
  const auto exists = [this](noc::NodeId node) { return node < grid_.size(); };
  is_sound = is_sound && std::ranges::all_of(layout_.requester_nodes, exists);
  for (const MemorySites& sites : layout_.sites) {
    is_sound = is_sound && !sites.nodes.empty() && std::ranges::all_of(sites.nodes, exists) &&
               (sites.nodes.size() == 1 || sites.stripe != 0_B);
  }
  if (!is_sound) {
    throw std::invalid_argument(std::string(name()) +
                                ": each requester and endpoint needs a node of the grid, and an "
                                "endpoint on several needs a stripe");
  }
}

void NetworkFabric::open_sockets() {
  requesters_.resize(layout_.requesters * (layout_.cached ? 2 : 1));
  for (std::size_t i = 0; i < 2 * requesters_.size(); ++i)
    entries_.push_back(std::make_unique<Entry>(*this, i));
  first_port_.push_back(0);
  for (std::size_t endpoint = 0; endpoint < layout_.sites.size(); ++endpoint) {
    first_port_.push_back(first_port_.back() + layout_.port_count(endpoint));
    while (exits_.size() < 2 * first_port_.back()) {
      exits_.push_back(std::make_unique<Exit>(*this, exits_.size()));
      if (exits_.size() % 2 == 0 || layout_.sites[endpoint].most_reads == 0) continue;
      exits_.back()->most_reads = layout_.sites[endpoint].most_reads;
      exits_.back()->reads.resize(params_.network_count());
    }
  }
  output_traffic_.resize(first_port_.back());
}

noc::NetworkStats NetworkFabric::stats() const {
  noc::NetworkStats all{.packet_latency = packet_latency_};
  for (const Plane& plane : planes_) plane.network.append_stats(all.links);
  return all;
}

MessageClass NetworkFabric::class_of(const Transaction& transaction) const {
  if (transaction.copy_of) return MessageClass::multicast;
  return is_miss(transaction.entry) ? MessageClass::miss : MessageClass::request;
}

std::optional<AddressDecoder::Location> NetworkFabric::locate(std::size_t entry, Address address,
                                                              Bytes extent) const {
  if (is_miss(entry))
    return AddressDecoder::Location{decoder_.endpoint_count(), address, Bytes{UINT64_MAX}};
  const std::optional<AddressDecoder::Location> location = decoder_.decode(address);
  return location && extent <= location->room ? location : std::nullopt;
}

std::size_t NetworkFabric::exit_for(std::size_t entry,
                                    const AddressDecoder::Location& location) const {
  const std::optional<std::size_t> ports = layout_.shared_ports[location.endpoint];
  const std::size_t port = ports ? layout_.sites[location.endpoint].site_of(location.local) % *ports
                                 : entry / 2 % layout_.requesters;
  return exit_of(location.endpoint, port, entry % 2 == 1);
}

// A debug access stops at the end of its route, and its sender gets the payload back as it was.
unsigned NetworkFabric::debug(std::size_t entry, Payload& payload) {
  const Address address = address_of(payload);
  const std::optional<AddressDecoder::Location> location = locate(entry, address, 0_B);
  if (!location) return 0;
  const unsigned length = payload.get_data_length();
  payload.set_address(location->local.value());
  payload.set_data_length(static_cast<unsigned>(std::min(Bytes{length}, location->room).count()));
  const unsigned count = exits_[exit_for(entry, *location)]->port.socket->transport_dbg(payload);
  payload.set_address(address.value());
  payload.set_data_length(length);
  return count;
}

bool NetworkFabric::take_request(std::size_t entry, Payload& payload, Time offered) {
  if (entries_[entry]->unsent >= params_.queue) return false;
  const tlm::tlm_response_status status =
      network_of(payload) >= planes_.size() ? tlm::TLM_COMMAND_ERROR_RESPONSE
      : multicast_of(payload) != nullptr    ? send_multicast(entry, payload, offered)
                                            : send_request(entry, payload, offered);
  if (status == tlm::TLM_OK_RESPONSE) {
    ++requesters_[entry / 2].traffic.of(payload.is_write()).issued;
    wake();
  } else {
    payload.set_response_status(status);
    entries_[entry]->port.respond(payload);
  }
  return true;
}

// A memory's shared ports each count the bytes of their own sites. A lane counts them all.
void NetworkFabric::for_each_port(const Transaction& transaction, auto visit) {
  const bool is_write = transaction.payload->is_write();
  const std::optional<std::size_t> ports = layout_.shared_ports[transaction.endpoint];
  if (!ports)
    return visit(output_traffic_[transaction.exit / 2].of(is_write),
                 length_of(*transaction.payload));
  for (const auto [site, bytes] : transaction.parts)
    visit(output_traffic_[first_port_[transaction.endpoint] + site % *ports].of(is_write), bytes);
}

void NetworkFabric::divide_among_sites(Transaction& transaction) const {
  const MemorySites& sites = layout_.sites[transaction.endpoint];
  const Payload& payload = *transaction.payload;
  Address address = address_of(payload);
  Bytes left = length_of(payload);
  if (sites.nodes.size() == 1 || left == 0_B || extent_of(payload) != left)
    return transaction.parts.push_back({sites.site_of(address), left});
  while (left != 0_B) {
    const Bytes bytes =
        std::min(left, sites.stripe - Bytes{address.value() % sites.stripe.count()});
    const std::size_t site = sites.site_of(address);
    const auto part = std::ranges::find(transaction.parts, site, &Part::site);
    if (part == transaction.parts.end()) {
      transaction.parts.push_back({site, bytes});
    } else {
      part->bytes += bytes;
    }
    address = address + bytes;
    left = left - bytes;
  }
}

std::size_t NetworkFabric::open(std::size_t entry, Payload& payload,
                                const AddressDecoder::Location& location, std::size_t network,
                                Time offered) {
  const Address address = address_of(payload);
  const MemorySites* const cache =
      is_miss(entry) ? &layout_.sites[layout_.cached->endpoint] : nullptr;
  const noc::NodeId origin =
      cache != nullptr ? cache->nodes[cache->site_of(address)] : layout_.requester_nodes[entry / 2];
  const std::size_t id = transactions_.add({&payload, entry, network, offered, origin});
  Transaction& transaction = transactions_[id];
  transaction.endpoint = location.endpoint;
  transaction.exit = exit_for(entry, location);
  if (payload.is_write())
    transaction.turn = requesters_[entry / 2].write_order.add(
        payload, {address, std::max(1_B, extent_of(payload))}, id);
  payload.set_address(location.local.value());
  divide_among_sites(transaction);
  for_each_port(transaction, [](Flow& flow, Bytes /*bytes*/) { ++flow.issued; });
  return id;
}

// Calls visit(flits, bytes, is_last) for each packet that so much data makes.
void NetworkFabric::for_each_packet(Bytes data, auto visit) const {
  const NetworkParams& network = params_.network;
  do {
    const Bytes bytes = network.max_packet == 0_B ? data : std::min(data, network.max_packet);
    const std::uint64_t flits = network.header_flits + beats(bytes, params_.width).count();
    data = data - bytes;
    visit(static_cast<std::uint32_t>(std::max<std::uint64_t>(1, flits)), bytes, data == 0_B);
  } while (data != 0_B);
}

// `sender` hears when the last packet has left.
void NetworkFabric::send_parts(std::size_t id, MessageClass kind, std::size_t sender) {
  Transaction& transaction = transactions_[id];
  const Payload& payload = *transaction.payload;
  const bool is_reply = kind == MessageClass::reply;
  const bool has_data = is_reply ? payload.is_read() : payload.is_write();
  const noc::Cycle when = cycle();
  for (const Part& part : transaction.parts) {
    const noc::NodeId site = layout_.sites[transaction.endpoint].nodes[part.site];
    for_each_packet(
        has_data ? part.bytes : 0_B, [&](std::uint32_t flits, Bytes bytes, bool is_last) {
          const bool tells = is_last && &part == &transaction.parts.back();
          ++transaction.awaited;
          planes_[transaction.network].network.send(
              {.source = is_reply ? site : transaction.origin,
               .destination = is_reply ? transaction.origin : site,
               .flits = flits,
               .kind = kind,
               .is_of_write = payload.is_write(),
               .bytes = bytes.count(),
               .tag = id,
               .sender = tells ? static_cast<std::uint32_t>(sender) : noc::Message::nobody},
              when);
        });
  }
}

tlm::tlm_response_status NetworkFabric::send_request(std::size_t entry, Payload& payload,
                                                     Time offered) {
  const auto location = locate(entry, address_of(payload), extent_of(payload));
  if (!location) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const std::size_t id = open(entry, payload, *location, network_of(payload), offered);
  ++entries_[entry]->unsent;
  send_parts(id, class_of(transactions_[id]), entry);
  return tlm::TLM_OK_RESPONSE;
}

// A series of multicasts to the same nodes shares one tree.
std::shared_ptr<const noc::MulticastTree> NetworkFabric::tree_for(const Transaction& multicast) {
  std::vector<noc::NodeId> nodes;
  for (const auto& [node, copy] : multicast.copies) {
    if (nodes.empty() || nodes.back() != node) nodes.push_back(node);
  }
  auto& trees = requesters_[multicast.entry / 2].last_trees;
  trees.resize(planes_.size());
  std::shared_ptr<const noc::MulticastTree>& tree = trees[multicast.network];
  if (!tree || tree->destinations() != nodes) {
    tree = std::make_shared<noc::MulticastTree>(grid_, planes_[multicast.network].network.routing(),
                                                multicast.origin, std::move(nodes));
  }
  return tree;
}

tlm::tlm_response_status NetworkFabric::send_multicast(std::size_t entry, Payload& payload,
                                                       Time offered) {
  if (!params_.multicast || !payload.is_write() || !is_plain(payload) || is_miss(entry))
    return tlm::TLM_COMMAND_ERROR_RESPONSE;
  const Multicast& multicast = *multicast_of(payload);
  const Bytes length = length_of(payload);
  bool is_mapped = true;
  multicast.for_each_address(
      payload, [&](Address address) { is_mapped = is_mapped && locate(entry, address, length); });
  if (!is_mapped) return tlm::TLM_ADDRESS_ERROR_RESPONSE;

  std::size_t packets = 0;
  for_each_packet(length,
                  [&](std::uint32_t /*flits*/, Bytes /*bytes*/, bool /*is_last*/) { ++packets; });
  const std::size_t network = network_of(payload);
  const std::size_t id =
      transactions_.add({&payload, entry, network, offered, layout_.requester_nodes[entry / 2]});
  multicast.for_each_address(payload, [&](Address address) {
    Packet& packet = copies_.make(true, address, length, 0, payload.get_data_ptr());
    packet.acquire();
    const std::size_t copy_id =
        open(entry, packet, *locate(entry, address, length), network, offered);
    Transaction& copy = transactions_[copy_id];
    copy.copy_of = id;
    copy.awaited = packets * copy.parts.size();
    for (const Part& part : copy.parts)
      transactions_[id].copies.emplace_back(layout_.sites[copy.endpoint].nodes[part.site], copy_id);
  });

  Transaction& whole = transactions_[id];
  whole.awaited = whole.unanswered = multicast.offsets->size() + 1;
  whole.arrived = params_.clock.time_of(Cycles{cycle()});
  std::ranges::sort(whole.copies);
  const auto sender = static_cast<std::uint32_t>(entry);
  noc::Message message{.source = whole.origin,
                       .kind = MessageClass::multicast,
                       .tag = id,
                       .sender = sender,
                       .tree = tree_for(whole)};
  planes_[network].reservations.begin_write(sender);
  for_each_packet(length, [&](std::uint32_t flits, Bytes bytes, bool /*is_last*/) {
    message.flits = flits;
    message.bytes = bytes.count();
    ++entries_[entry]->unsent;
    planes_[network].reservations.submit(message, cycle());
  });
  return tlm::TLM_OK_RESPONSE;
}

void NetworkFabric::wake() {
  if (is_advancing_) return;
  noc::Cycle next = noc::never;
  for (const Plane& plane : planes_) next = std::min(next, plane.network.next_event());
  if (next != noc::never) wakeup_.fire_by(params_.clock.time_of(Cycles{next}));
}

void NetworkFabric::advance() {
  const noc::Cycle present = cycle();
  is_advancing_ = true;
  for (Plane& plane : planes_) plane.network.run_until(present);
  is_advancing_ = false;
  wake();
}

void NetworkFabric::note_sent(std::size_t network, std::uint32_t sender, MessageClass kind) {
  if (kind != MessageClass::reply) {
    if (kind == MessageClass::multicast) planes_[network].reservations.note_sent(sender, cycle());
    if (--entries_[sender]->unsent < params_.queue) entries_[sender]->port.retry();
    return;
  }
  Exit& exit = *exits_[sender];
  if (exit.unsent-- == params_.queue) exit.port.retry();
  if (exit.most_reads == 0) return;
  --exit.reads[network].in_service;
  serve_reads(exit, network);
}

void NetworkFabric::record(std::size_t id, const noc::Delivery& delivery) const {
  const Transaction& transaction = transactions_[id];
  if (LatencyBreakdown* breakdown = breakdown_of(*transaction.payload))
    noc::record(delivery, planes_[transaction.network].network, params_.clock, *breakdown);
}

// Before its packet was made, a multicast may have waited to reserve its tree.
void NetworkFabric::record_multicast(std::size_t id, const noc::Delivery& delivery) const {
  record(id, delivery);
  const Transaction& whole = transactions_[id];
  if (LatencyBreakdown* breakdown = breakdown_of(*whole.payload)) {
    const Time wait = params_.clock.time_of(Cycles{delivery.created}) - whole.arrived;
    breakdown->queue(cause::fabric_hops, wait.real(), Time{});
  }
}

// Of all the packets that a transaction waits for, the last explains its latency.
void NetworkFabric::take_delivery(const noc::Delivery& delivery) {
  packet_latency_.add(params_.clock.time_of(Cycles{delivery.arrived - delivery.created}));
  const std::size_t id = delivery.tag;
  if (delivery.kind != MessageClass::multicast) {
    if (--transactions_[id].awaited != 0) return;
    if (delivery.kind == MessageClass::reply) return finish(id, delivery);
    record(id, delivery);
    return arrive(id, delivery.node);
  }
  const auto& copies = transactions_[id].copies;
  const auto here = std::ranges::equal_range(copies, delivery.node, {},
                                             [](const auto& copy) { return copy.first; });
  for (const auto& [node, copy] : here) {
    if (--transactions_[copy].awaited != 0) continue;
    if (--transactions_[id].awaited == 0) {
      record_multicast(id, delivery);
      static_cast<Packet*>(transactions_[copy].payload)
          ->recording(breakdown_of(*transactions_[id].payload));
    }
    arrive(copy, node);
  }
}

// A held write takes no room at its node, since the write that it waits for may be behind it.
void NetworkFabric::arrive(std::size_t id, noc::NodeId node) {
  Transaction& transaction = transactions_[id];
  transaction.arrived_at = node;
  transaction.arrived = now();
  if (!transaction.payload->is_write() ||
      requesters_[transaction.entry / 2].write_order.arrive(transaction.turn))
    queue_for_memory(id);
}

void NetworkFabric::queue_for_memory(std::size_t id) {
  const Transaction& transaction = transactions_[id];
  count_waiting(transaction, 1);
  Exit& exit = *exits_[transaction.exit];
  if (exit.most_reads == 0) return offer_to_memory(id);
  exit.reads[transaction.network].waiting.push(id);
  serve_reads(exit, transaction.network);
}

void NetworkFabric::serve_reads(Exit& exit, std::size_t network) {
  Exit::Reads& reads = exit.reads[network];
  while (!reads.waiting.empty() && reads.in_service < exit.most_reads) {
    const std::size_t id = reads.waiting.pop();
    const Time arrived = transactions_[id].arrived;
    const Time backlog = reads.backlog.note(arrived, now() > arrived);
    if (LatencyBreakdown* breakdown = breakdown_of(*transactions_[id].payload))
      breakdown->queue(cause::fabric_bandwidth, (now() - arrived).real(), backlog);
    ++reads.in_service;
    offer_to_memory(id);
  }
}

void NetworkFabric::offer_to_memory(std::size_t id) {
  Exit& exit = *exits_[transactions_[id].exit];
  exit.unaccepted.push(id);
  exit.unanswered.push(id);
  exit.port.send(*transactions_[id].payload);
}

// A node takes no more requests while `queue` of them wait there. This is the back-pressure.
void NetworkFabric::count_waiting(const Transaction& transaction, int change) {
  const MessageClass kind = class_of(transaction);
  Plane& plane = planes_[transaction.network];
  std::size_t& waiting =
      plane.waiting[transaction.arrived_at * noc::class_count + static_cast<std::size_t>(kind)];
  const bool was_full = waiting >= params_.queue;
  waiting = change > 0 ? waiting + 1 : waiting - 1;
  if (was_full == (waiting >= params_.queue)) return;
  plane.network.set_closed(transaction.arrived_at, kind, !was_full, cycle());
  wake();
}

void NetworkFabric::note_accepted(std::size_t exit) {
  const Transaction& transaction = transactions_[exits_[exit]->unaccepted.pop()];
  count_waiting(transaction, -1);
  if (!transaction.payload->is_write()) return;
  if (const auto next = requesters_[transaction.entry / 2].write_order.accept(transaction.turn))
    queue_for_memory(*next);
}

bool NetworkFabric::take_response(std::size_t exit, Payload& payload) {
  Exit& from = *exits_[exit];
  if (from.unsent >= params_.queue) return false;
  // Responses come roughly in order, so this one is near the front.
  std::size_t place = 0;
  while (transactions_[from.unanswered[place]].payload != &payload) ++place;
  const std::size_t id = std::exchange(from.unanswered[place], from.unanswered.front());
  from.unanswered.pop();
  ++from.unsent;
  send_parts(id, MessageClass::reply, exit);
  wake();
  return true;
}

void NetworkFabric::finish(std::size_t id, const noc::Delivery& delivery) {
  const Time latency = now() - transactions_[id].offered;
  for_each_port(transactions_[id],
                [latency](Flow& flow, Bytes bytes) { flow.complete(bytes, latency); });
  if (const std::optional<std::size_t> whole_id = transactions_[id].copy_of) {
    Payload& copy = *transactions_.remove(id).payload;
    Transaction& whole = transactions_[id = *whole_id];
    if (!copy.is_response_ok()) whole.status = copy.get_response_status();
    copy.release();
    if (--whole.unanswered != 0) return;
    whole.payload->set_response_status(whole.status);
    planes_[whole.network].reservations.end_write(static_cast<std::uint32_t>(whole.entry), cycle());
  }
  record(id, delivery);
  const Transaction done = transactions_.remove(id);
  requesters_[done.entry / 2]
      .traffic.of(done.payload->is_write())
      .complete(length_of(*done.payload), latency);
  entries_[done.entry]->port.respond(*done.payload);
}

}  // namespace millrace
