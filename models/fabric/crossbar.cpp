#include "models/fabric/crossbar.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "models/kit/tlm/attributes.hpp"
#include "models/kit/tlm/multicast.hpp"
#include "models/kit/tlm/owner.hpp"

namespace millrace {
namespace {

// A read's request is one beat, but it decides who gets the memory. So each message claims the
// bytes of its transaction.
Claim claim_of(const Payload& payload) {
  return {service_of(payload), length_of(payload).count()};
}

FabricLayout layout_of(std::size_t requesters, const std::vector<Crossbar::Route>& routes) {
  FabricLayout layout{.requesters = requesters};
  for (const Crossbar::Route& route : routes) {
    layout.routes.push_back({route.range});
    layout.shared_ports.push_back(route.shared_ports);
  }
  return layout;
}

std::vector<std::size_t> number_outputs(const std::string& name, const FabricLayout& layout,
                                        std::size_t endpoints) {
  layout.check_ports(name);
  std::vector<std::size_t> first{0};
  for (std::size_t endpoint = 0; endpoint < endpoints; ++endpoint) {
    first.push_back(first.back() + layout.port_count(endpoint));
  }
  return first;
}

}  // namespace

Crossbar::Input::Input(Crossbar& crossbar, std::size_t index)
    : port(sc_core::sc_gen_unique_name("input"),
           {.on_request =
                [&crossbar, index](Payload& payload, Time offered) {
                  return crossbar.take_request(index, payload, offered);
                },
            .on_delivered = [&crossbar, index] { crossbar.responses_.release(index); },
            .on_debug = [&crossbar,
                         index](Payload& payload) { return crossbar.debug(index, payload); }}) {}

Crossbar::Output::Output(Crossbar& crossbar, std::size_t index)
    : port(sc_core::sc_gen_unique_name("output"),
           {.on_response =
                [&crossbar, index](const Payload& payload) {
                  return crossbar.take_response(index, payload);
                },
            .on_accepted = [&crossbar, index] { crossbar.requests_.release(index); }}) {}

Crossbar::Crossbar(const sc_core::sc_module_name& name, const FabricParams& params,
                   std::size_t requesters, const std::vector<Route>& routes)
    : Crossbar(name, params, layout_of(requesters, routes)) {}

// The response switch has one more source than there are outputs: it answers unmapped addresses.
Crossbar::Crossbar(const sc_core::sc_module_name& name, const FabricParams& params,
                   const FabricLayout& layout)
    : sc_module(name),
      width_(params.width),
      has_multicast_(params.multicast),
      decoder_(this->name(), layout.routes),
      shared_ports_(layout.shared_ports),
      first_output_(number_outputs(this->name(), layout, decoder_.endpoint_count())),
      requests_(params, layout.requesters, first_output_.back(),
                {.on_arrival = [this](std::size_t output,
                                      std::size_t id) { deliver_request(output, id); },
                 .on_room = [this](std::size_t input) { inputs_[input]->port.retry(); }}),
      responses_(params, first_output_.back() + 1, layout.requesters,
                 {.on_arrival = [this](std::size_t, std::size_t id) { deliver_response(id); },
                  .on_room =
                      [this](std::size_t output) {
                        if (output < outputs_.size()) outputs_[output]->port.retry();
                      }}) {
  for (std::size_t i = 0; i < layout.requesters; ++i)
    inputs_.push_back(std::make_unique<Input>(*this, i));
  for (std::size_t i = 0; i < first_output_.back(); ++i)
    outputs_.push_back(std::make_unique<Output>(*this, i));
}

inline std::size_t Crossbar::preferred_output(std::size_t input,
                                              const AddressDecoder::Location& location) const {
  const std::optional<std::size_t> ports = shared_ports_[location.endpoint];
  return first_output_[location.endpoint] +
         (ports ? location.local.value() / port_interleave.count() % *ports : input);
}

// A debug access stops at the end of its route or stripe, and its sender gets the payload back as
// it was.
unsigned Crossbar::debug(std::size_t input, Payload& payload) {
  const Address address = address_of(payload);
  const std::optional<AddressDecoder::Location> location = decoder_.decode(address);
  if (!location) return 0;
  const unsigned length = payload.get_data_length();
  payload.set_address(location->local.value());
  payload.set_data_length(static_cast<unsigned>(std::min(Bytes{length}, location->room).count()));
  const unsigned count =
      outputs_[preferred_output(input, *location)]->port.socket->transport_dbg(payload);
  payload.set_address(address.value());
  payload.set_data_length(length);
  return count;
}

inline std::optional<AddressDecoder::Location> Crossbar::locate(const Payload& payload,
                                                                Address address) const {
  const std::optional<AddressDecoder::Location> location = decoder_.decode(address);
  return location && extent_of(payload) <= location->room ? location : std::nullopt;
}

void Crossbar::refuse(std::size_t input, Payload& payload, tlm::tlm_response_status status) {
  payload.set_response_status(status);
  responses_.push(outputs_.size(), input, 1_cycles,
                  transactions_.add({&payload, input, refused, now()}));
}

inline std::size_t Crossbar::open(std::size_t input, Payload& payload,
                                  const AddressDecoder::Location& location, Time offered) {
  payload.set_address(location.local.value());
  std::size_t output = preferred_output(input, location);
  const std::size_t ports = shared_ports_[location.endpoint].value_or(1);
  if (ports > 1) {
    output =
        inputs_[input]->balancer.choose(payload, {first_output_[location.endpoint], ports}, output);
  }
  ++outputs_[output]->traffic.of(payload.is_write()).issued;
  return transactions_.emplace(&payload, input, output, offered, location.local, ports > 1);
}

bool Crossbar::take_request(std::size_t input, Payload& payload, Time offered) {
  if (!requests_.has_room(input)) return false;
  if (multicast_of(payload) != nullptr) {
    take_multicast(input, payload, offered);
  } else if (const auto location = locate(payload, address_of(payload))) {
    ++inputs_[input]->traffic.of(payload.is_write()).issued;
    const std::size_t id = open(input, payload, *location, offered);
    requests_.push(input, transactions_[id].output, beats_of(payload, payload.is_write()), id,
                   breakdown_of(payload), claim_of(payload));
  } else {
    refuse(input, payload, tlm::TLM_ADDRESS_ERROR_RESPONSE);
  }
  return true;
}

void Crossbar::take_multicast(std::size_t input, Payload& payload, Time offered) {
  if (!has_multicast_ || !payload.is_write() || !is_plain(payload))
    return refuse(input, payload, tlm::TLM_COMMAND_ERROR_RESPONSE);
  const Multicast& multicast = *multicast_of(payload);
  bool is_mapped = true;
  multicast.for_each_address(
      payload, [&](Address address) { is_mapped = is_mapped && locate(payload, address); });
  if (!is_mapped) return refuse(input, payload, tlm::TLM_ADDRESS_ERROR_RESPONSE);

  ++inputs_[input]->traffic.writes.issued;
  const std::size_t count = multicast.offsets->size() + 1;
  const std::size_t whole =
      multicasts_.add({transactions_.add({&payload, input, copied, offered}), count, count});
  std::vector<Switch::Branch> branches;
  branches.reserve(count);
  multicast.for_each_address(payload, [&](Address address) {
    Packet& copy = copies_.make(true, address, length_of(payload), 0, payload.get_data_ptr())
                       .owned_by(owner_of(payload));
    const std::size_t id = open(input, copy, *locate(payload, address), offered);
    transactions_[id].copy_of = whole;
    branches.push_back({transactions_[id].output, id});
  });
  requests_.push(input, std::move(branches), beats_of(payload, true), breakdown_of(payload),
                 claim_of(payload));
}

// The copy of a multicast that arrives last records the latency of them all.
void Crossbar::deliver_request(std::size_t output, std::size_t id) {
  const Transaction& transaction = transactions_[id];
  if (transaction.copy_of) {
    OpenMulticast& whole = multicasts_[*transaction.copy_of];
    if (--whole.undelivered == 0) {
      static_cast<Packet*>(transaction.payload)
          ->recording(breakdown_of(*transactions_[whole.transaction].payload));
    }
  }
  outputs_[output]->awaited.push(id);
  outputs_[output]->port.send(*transaction.payload);
}

bool Crossbar::take_response(std::size_t output, const Payload& payload) {
  if (!responses_.has_room(output)) return false;
  // Responses come roughly in order, so this one is near the front.
  Fifo<std::size_t>& awaited = outputs_[output]->awaited;
  std::size_t place = 0;
  while (transactions_[awaited[place]].payload != &payload) ++place;
  const std::size_t id = std::exchange(awaited[place], awaited.front());
  awaited.pop();
  if (transactions_[id].copy_of) {
    take_response_to_copy(id);
  } else {
    responses_.push(output, transactions_[id].input, beats_of(payload, payload.is_read()), id,
                    breakdown_of(payload), claim_of(payload));
  }
  return true;
}

void Crossbar::take_response_to_copy(std::size_t id) {
  const Transaction copy = close(id);
  OpenMulticast& whole = multicasts_[*copy.copy_of];
  if (!copy.payload->is_response_ok()) whole.status = copy.payload->get_response_status();
  if (--whole.unanswered > 0) return;
  Payload& payload = *transactions_[whole.transaction].payload;
  payload.set_response_status(whole.status);
  responses_.push(copy.output, copy.input, 1_cycles, whole.transaction, breakdown_of(payload),
                  claim_of(payload));
  multicasts_.remove(*copy.copy_of);
}

inline Crossbar::Transaction Crossbar::close(std::size_t id) {
  const Transaction transaction = transactions_.remove(id);
  const Payload& payload = *transaction.payload;
  if (transaction.output < outputs_.size()) {
    outputs_[transaction.output]
        ->traffic.of(payload.is_write())
        .complete(length_of(payload), now() - transaction.offered);
  }
  if (transaction.is_balanced)
    inputs_[transaction.input]->balancer.complete(payload, transaction.address);
  return transaction;
}

void Crossbar::deliver_response(std::size_t id) {
  const Transaction transaction = close(id);
  Payload& payload = *transaction.payload;
  Input& input = *inputs_[transaction.input];
  if (transaction.output != refused) {
    input.traffic.of(payload.is_write()).complete(length_of(payload), now() - transaction.offered);
  }
  input.port.respond(payload);
}

}  // namespace millrace
