#include "models/pcie/pcie_link.hpp"

#include <algorithm>

#include "models/kit/tlm/attributes.hpp"
#include "models/pcie/pcie_causes.hpp"

namespace millrace {

namespace {

// The critical path charges the part of a crossing beyond this to the link's latency, not to a lack
// of tags or credits.
constexpr Time ordinary_crossing = 250_ns;

// The status of a transfer that the link answers by itself, or nothing for a normal one.
std::optional<tlm::tlm_response_status> refusal_of(const Payload& payload) {
  // The transfer's later packets would wrap around, and land at the start of the host's memory.
  if (payload.get_data_length() > ~payload.get_address()) return tlm::TLM_ADDRESS_ERROR_RESPONSE;
  // A packet can leave out bytes only at its ends.
  return is_plain(payload) ? std::nullopt : immediate_status(payload, false);
}

}  // namespace

PcieLink::Stream::Stream(PcieLink& link, bool writes)
    : output(writes ? "writes_out" : "reads_out",
             {.on_response = std::bind_front(&PcieLink::take_host_response, &link),
              .on_accepted = [&link, writes] { link.return_credits(writes); }}),
      credits(writes ? link.params_.posted : link.params_.non_posted),
      interval(writes ? link.params_.write_interval : link.params_.read_interval),
      is_sending(link.params_.channels) {
  for (std::size_t channel = 0; channel < link.params_.channels; ++channel) {
    inputs.emplace_back(sc_core::sc_gen_unique_name(writes ? "writes_in" : "reads_in"),
                        TargetPort::Handlers{.on_request = std::bind_front(&PcieLink::take_transfer,
                                                                           &link, writes, channel),
                                             .on_debug = [this](Payload& payload) {
                                               return output.socket->transport_dbg(payload);
                                             }});
  }
}

PcieLink::PcieLink(const sc_core::sc_module_name& name, const PcieParams& params)
    : sc_module(name),
      params_(params),
      format_(params),
      updates_(Clock::from_period(params.update_period())),
      to_host_(params.packet_rate()),
      to_device_(params.packet_rate()),
      completion_room_(params.completion),
      free_tags_(params.tags) {
  params.check();
}

const CounterTable<PcieLink>& PcieLink::counter_table() {
  static const CounterTable<PcieLink> table{
      {"to_device_bytes", "B", "Data moved from host to device.",
       [](const PcieLink& link) { return link.traffic_.reads.bytes.count(); }},
      {"to_host_bytes", "B", "Data moved from device to host.",
       [](const PcieLink& link) { return link.traffic_.writes.bytes.count(); }},
      {"to_device_wire_bytes", "B", "That data with its packet overhead.",
       [](const PcieLink& link) { return link.to_device_.sent().count(); }},
      {"to_host_wire_bytes", "B", "That data with its packet overhead, and the read requests.",
       [](const PcieLink& link) { return link.to_host_.sent().count(); }},
      {"read_request_packets", "", "Read requests sent to the host.",
       [](const PcieLink& link) { return link.reads_.packets; }},
      {"completion_packets", "", "Completions that answered them.", &PcieLink::completions_},
      {"write_packets", "", "Write packets sent to the host.",
       [](const PcieLink& link) { return link.writes_.packets; }},
  };
  return table;
}

bool PcieLink::take_transfer(bool by_write_socket, std::size_t channel, Payload& payload,
                             Time offered) {
  TargetPort& input = stream(by_write_socket).inputs[channel];
  if (const auto status = refusal_of(payload)) {
    payload.set_response_status(*status);
    input.respond(payload);
    return true;
  }
  Stream& kind = stream(payload.is_write());
  if (kind.is_sending[channel]) {
    sockets_are_mixed_ |= by_write_socket != payload.is_write();
    return false;
  }
  kind.is_sending[channel] = true;
  kind.turns.push(transfers_.add({&payload, channel, &input, offered}));
  ++traffic_.of(payload.is_write()).issued;
  wake();
  return true;
}

void PcieLink::send_next() {
  if (now() < wire_free_) {
    wake();
    return;
  }
  for (const bool writes : {writes_go_first_, !writes_go_first_}) {
    if (const std::optional<Part> part = sendable_part(writes)) {
      send(writes, *part);
      writes_go_first_ = !writes;
      if (!reads_.turns.empty() || !writes_.turns.empty()) wake();
      return;
    }
  }
}

// Returns the next part, if it can be sent now. If not, the sender is woken when the missing tag,
// credit or time comes.
std::optional<PcieLink::Part> PcieLink::sendable_part(bool writes) {
  Stream& kind = stream(writes);
  if (kind.turns.empty()) return std::nullopt;
  if (!writes && free_tags_ == 0) {
    kind.starved = now();
    return std::nullopt;
  }
  if (now() < kind.next_allowed) {
    sender_.fire_by(kind.next_allowed);
    return std::nullopt;
  }
  const Transfer& transfer = transfers_[kind.turns.front()];
  const Address address = address_of(*transfer.payload) + transfer.sent;
  Part part{kind.turns.front(), transfer.sent,
            format_.next_length(writes, address, length_of(*transfer.payload) - transfer.sent)};
  part.request = writes ? format_.write(address, part.length) : format_.read_request();
  if (!writes) part.completions = format_.completions(address, part.length);
  if (!kind.credits.has(part.request.credits) || !completion_room_.has(part.completions.credits)) {
    kind.starved = now();
    return std::nullopt;
  }
  return part;
}

void PcieLink::send(bool writes, const Part& part) {
  Stream& kind = stream(writes);
  kind.credits.take(part.request.credits);
  completion_room_.take(part.completions.credits);
  if (!writes) --free_tags_;
  ++kind.packets;
  kind.next_allowed = now() + kind.interval;
  wire_free_ = to_host_.send(now(), part.request.wire);
  const std::size_t id = parts_.add(part);
  events_.push(arrival_of(wire_free_), {Step::reach_host, id});

  Transfer& transfer = transfers_[kind.turns.pop()];
  transfer.sent += part.length;
  if (transfer.sent < length_of(*transfer.payload)) {
    kind.turns.push(part.transfer);
  } else {
    kind.is_sending[transfer.channel] = false;
    kind.inputs[transfer.channel].retry();
    if (sockets_are_mixed_) stream(!writes).inputs[transfer.channel].retry();
    record_sending(writes, parts_[id]);
  }
}

void PcieLink::record_sending(bool writes, Part& last) {
  const Transfer& transfer = transfers_[last.transfer];
  LatencyBreakdown* breakdown = last.breakdown = breakdown_of(*transfer.payload);
  if (breakdown == nullptr) return;
  const Time took = wire_free_ - transfer.offered;
  if (stream(writes).starved >= transfer.offered) {
    breakdown->enter_slot(cause::pcie_in_flight);
  } else if (writes) {
    record_wire(writes, last, took);
  } else {
    // Only an earlier transfer, or writes on the wire, can have kept this read from starting at
    // once.
    const double own = std::max(to_host_.ps_for(last.request.wire), params_.read_interval.real()) *
                       length_of(*transfer.payload).real() / last.length.real();
    breakdown->serve(cause::pcie_bandwidth, std::min(own, took.real()));
    breakdown->queue(cause::pcie_bandwidth, took.real() - own, transfer.offered + 1_ps);
  }
  const double crossings = writes ? 1 : 2;
  breakdown->travel(cause::pcie_latency, params_.latency.real() * crossings,
                    ordinary_crossing.real() * crossings);
}

// `took` is from when the transfer's data was ready until the last of it had left.
void PcieLink::record_wire(bool writes, const Part& last, Time took) {
  const double parts = (last.offset + last.length).real() / last.length.real();
  const double own = std::min(
      took.real(), to_host_.ps_for((writes ? last.request : last.completions).wire) * parts);
  const double wait = took.real() - own;
  last.breakdown->queue(cause::pcie_bandwidth, wait, stream(writes).backlog.note(now(), wait > 1));
  last.breakdown->serve(cause::pcie_bandwidth, own);
}

// A receiver can check a flit, and so use its packets, only once it has all of it.
Time PcieLink::arrival_of(Time last_byte) const {
  return (params_.uses_flits() ? updates_.time_of(updates_.edge_from(last_byte)) : last_byte) +
         params_.latency;
}

void PcieLink::handle(const Event& event) {
  if (event.step == Step::reach_host) {
    pass_to_host(event.part);
  } else if (event.step == Step::reach_device) {
    finish_part(event.part);
  } else {
    stream(event.step == Step::write_credits).credits.give_back(event.credits);
    wake();
  }
}

void PcieLink::pass_to_host(std::size_t part) {
  const Part& piece = parts_[part];
  const Payload& whole = *transfers_[piece.transfer].payload;
  unsigned char* data = carries_data(whole) ? whole.get_data_ptr() + piece.offset.count() : nullptr;
  Stream& kind = stream(whole.is_write());
  kind.at_host.push(piece.request.credits);
  kind.output.send(
      pool_.make(whole.is_write(), address_of(whole) + piece.offset, piece.length, part, data)
          .recording(piece.breakdown));
}

// Returns the credits of a packet that the host has taken, with the link's next update.
void PcieLink::return_credits(bool writes) {
  Stream& kind = stream(writes);
  const Credits credits = kind.at_host.pop();
  if (!kind.credits.is_limited()) return;
  events_.push(updates_.time_of(updates_.edge_after(now())) + params_.latency,
               {writes ? Step::write_credits : Step::read_credits, 0, credits});
}

bool PcieLink::take_host_response(const Payload& response) {
  const std::size_t part = PacketPool::tag_of(response);
  Payload& whole = *transfers_[parts_[part].transfer].payload;
  if (whole.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE || whole.is_response_ok()) {
    whole.set_response_status(response.get_response_status());
  }
  const PacketFormat::Cost& completions = parts_[part].completions;
  completions_ += completions.credits.headers;
  Time arrival = now();
  if (response.is_read()) {
    const Time sent = to_device_.send(now(), completions.wire);
    if (parts_[part].breakdown != nullptr) record_wire(false, parts_[part], sent - now());
    arrival = arrival_of(sent);
  }
  events_.push(arrival, {Step::reach_device, part});
  return true;
}

void PcieLink::finish_part(std::size_t part) {
  const Part finished = parts_.remove(part);
  Transfer& transfer = transfers_[finished.transfer];
  Payload& payload = *transfer.payload;
  const bool is_write = payload.is_write();
  if (!is_write) {
    ++free_tags_;
    completion_room_.give_back(finished.completions.credits);
    if (!reads_.turns.empty()) wake();
  }
  transfer.finished += finished.length;
  if (transfer.finished < length_of(payload)) return;
  if (LatencyBreakdown* breakdown = breakdown_of(payload)) breakdown->leave_slot();
  const Transfer done = transfers_.remove(finished.transfer);
  traffic_.of(is_write).complete(length_of(payload), now() - done.offered);
  done.input->respond(payload);
}

}  // namespace millrace
