#include "models/fabric/noc/network_fabric.hpp"

#include <algorithm>
#include <utility>

#include "models/fabric/fabric_causes.hpp"
#include "models/fabric/noc/delivery_causes.hpp"
#include "models/kit/tlm/attributes.hpp"
#include "models/kit/tlm/multicast.hpp"
#include "models/kit/tlm/network_choice.hpp"
#include "models/kit/tlm/owner.hpp"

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
    : network(fabric.params_, fabric.sites_.grid(),
              noc::Routing(fabric.params_.network.routings[index]),
              {.on_delivery =
                   [&fabric](const noc::Delivery& delivery) { fabric.take_delivery(delivery); },
               .on_sent = [&fabric, index](
                              std::uint32_t sender,
                              MessageClass kind) { fabric.note_sent(index, sender, kind); }}),
      reservations(fabric.params_, network),
      waiting(fabric.sites_.grid().size() * noc::class_count) {}

NetworkFabric::NetworkFabric(const sc_core::sc_module_name& name, const FabricParams& params,
                             FabricLayout layout)
    : sc_module(name), params_(params), sites_(this->name(), params, std::move(layout)) {
  open_sockets();
  for (std::size_t i = 0; i < params.network_count(); ++i) planes_.emplace_back(*this, i);
}

void NetworkFabric::open_sockets() {
  requesters_.resize(sites_.requesters_and_lanes());
  for (std::size_t i = 0; i < 2 * requesters_.size(); ++i)
    entries_.push_back(std::make_unique<Entry>(*this, i));
  for (std::size_t endpoint = 0; endpoint < sites_.endpoints(); ++endpoint) {
    while (exits_.size() < 2 * sites_.first_port(endpoint + 1)) {
      exits_.push_back(std::make_unique<Exit>(*this, exits_.size()));
      if (exits_.size() % 2 == 0 || sites_.of(endpoint).most_reads == 0) continue;
      exits_.back()->most_reads = sites_.of(endpoint).most_reads;
      exits_.back()->reads.resize(params_.network_count());
    }
  }
  output_traffic_.resize(exits_.size() / 2);
}

noc::NetworkStats NetworkFabric::stats() const {
  noc::NetworkStats all{.packet_latency = packet_latency_};
  for (const Plane& plane : planes_) plane.network.append_stats(all.links);
  return all;
}

MessageClass NetworkFabric::class_of(const Transaction& transaction) const {
  if (transaction.copy_of) return MessageClass::multicast;
  return sites_.is_cache_lane(transaction.entry / 2) ? MessageClass::miss : MessageClass::request;
}

// A debug access stops at the end of its route, and its sender gets the payload back as it was.
unsigned NetworkFabric::debug(std::size_t entry, Payload& payload) {
  const Address address = address_of(payload);
  const std::optional<AddressDecoder::Location> location = sites_.locate(entry / 2, address, 0_B);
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
  if (!sites_.has_shared_ports(transaction.endpoint))
    return visit(output_traffic_[transaction.exit / 2].of(is_write),
                 length_of(*transaction.payload));
  for (const auto [site, bytes] : transaction.parts)
    visit(output_traffic_[sites_.port_at(transaction.endpoint, site)].of(is_write), bytes);
}

std::size_t NetworkFabric::open(std::size_t entry, Payload& payload,
                                const AddressDecoder::Location& location, std::size_t network,
                                Time offered) {
  const Address address = address_of(payload);
  const noc::NodeId origin = sites_.origin_of(entry / 2, address);
  const std::size_t id = transactions_.add({&payload, entry, network, offered, origin});
  Transaction& transaction = transactions_[id];
  transaction.endpoint = location.endpoint;
  transaction.exit = exit_for(entry, location);
  if (payload.is_write())
    transaction.turn = requesters_[entry / 2].write_order.add(
        payload, {address, std::max(1_B, extent_of(payload))}, id);
  payload.set_address(location.local.value());
  sites_.divide(location.endpoint, payload, transaction.parts);
  for_each_port(transaction, [](Flow& flow, Bytes /*bytes*/) { ++flow.issued; });
  return id;
}

// `sender` hears when the last packet has left.
void NetworkFabric::send_parts(std::size_t id, MessageClass kind, std::size_t sender) {
  Transaction& transaction = transactions_[id];
  const Payload& payload = *transaction.payload;
  const bool is_reply = kind == MessageClass::reply;
  const bool has_data = is_reply ? payload.is_read() : payload.is_write();
  const noc::Cycle when = cycle();
  for (const noc::SiteMap::Part& part : transaction.parts) {
    const noc::NodeId site = sites_.of(transaction.endpoint).nodes[part.site];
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
               .sender = tells ? static_cast<std::uint32_t>(sender) : noc::Message::nobody,
               .service = service_of(payload)},
              when);
        });
  }
}

tlm::tlm_response_status NetworkFabric::send_request(std::size_t entry, Payload& payload,
                                                     Time offered) {
  const auto location = sites_.locate(entry / 2, address_of(payload), extent_of(payload));
  if (!location) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  const std::size_t id = open(entry, payload, *location, network_of(payload), offered);
  ++entries_[entry]->unsent;
  send_parts(id, class_of(transactions_[id]), entry);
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

// Of all the packets that a transaction waits for, the last explains its latency.
void NetworkFabric::take_delivery(const noc::Delivery& delivery) {
  packet_latency_.add(params_.clock.time_of(Cycles{delivery.arrived - delivery.created}));
  const std::size_t id = delivery.tag;
  if (delivery.kind == MessageClass::multicast) return take_copies(id, delivery);
  if (--transactions_[id].awaited != 0) return;
  if (delivery.kind == MessageClass::reply) return finish(id, delivery);
  record(id, delivery);
  arrive(id, delivery.node);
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
