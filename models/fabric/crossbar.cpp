#include "models/fabric/crossbar.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>

namespace millrace {
namespace {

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
  if (layout.shared_ports.size() != endpoints) {
    throw std::invalid_argument(name + ": shared_ports needs an entry for each of " +
                                std::to_string(endpoints) + " endpoints, but has " +
                                std::to_string(layout.shared_ports.size()));
  }
  std::vector<std::size_t> first{0};
  for (std::size_t endpoint = 0; endpoint < endpoints; ++endpoint) {
    first.push_back(first.back() + layout.port_count(endpoint));
  }
  return first;
}

// A streaming transfer goes over the same few addresses again and again.
Bytes extent_of(const Payload& payload) {
  const Bytes width{payload.get_streaming_width()};
  return width == 0_B ? length_of(payload) : std::min(width, length_of(payload));
}

void check_ports(const std::string& name, const FabricLayout& layout) {
  std::size_t endpoint = 0;
  for (std::size_t route = 0; route < layout.routes.size(); ++route) {
    for (std::size_t i = 0; i < layout.routes[route].endpoints; ++i) {
      if (layout.shared_ports[endpoint++] == 0U) {
        throw std::invalid_argument(name + ": route " + std::to_string(route) + " has no port");
      }
    }
  }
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
      decoder_(this->name(), layout.routes),
      shared_ports_(layout.shared_ports),
      first_output_(number_outputs(this->name(), layout, decoder_.endpoint_count())),
      requests_(params, layout.requesters, first_output_.back(),
                {.on_arrival =
                     [this](std::size_t output, std::size_t id) {
                       outputs_[output]->awaited.push(id);
                       outputs_[output]->port.send(*transactions_[id].payload);
                     },
                 .on_room = [this](std::size_t input) { inputs_[input]->port.retry(); }}),
      responses_(params, first_output_.back() + 1, layout.requesters,
                 {.on_arrival = [this](std::size_t, std::size_t id) { deliver_response(id); },
                  .on_room =
                      [this](std::size_t output) {
                        if (output < outputs_.size()) outputs_[output]->port.retry();
                      }}) {
  check_ports(this->name(), layout);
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

bool Crossbar::take_request(std::size_t input, Payload& payload, Time offered) {
  if (!requests_.has_room(input)) return false;
  const std::optional<AddressDecoder::Location> location = decoder_.decode(address_of(payload));
  if (!location || extent_of(payload) > location->room) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    responses_.push(outputs_.size(), input, 1_cycles,
                    transactions_.add({&payload, input, outputs_.size(), offered}));
    return true;
  }

  payload.set_address(location->local.value());
  std::size_t output = preferred_output(input, *location);
  std::optional<Address> balanced_at;
  if (const std::size_t ports = shared_ports_[location->endpoint].value_or(1); ports > 1) {
    output = inputs_[input]->balancer.choose(payload, {first_output_[location->endpoint], ports},
                                             output);
    balanced_at = location->local;
  }
  ++inputs_[input]->traffic.of(payload.is_write()).issued;
  ++outputs_[output]->traffic.of(payload.is_write()).issued;
  requests_.push(input, output, beats_of(payload, payload.is_write()),
                 transactions_.add({&payload, input, output, offered, balanced_at}),
                 breakdown_of(payload));
  return true;
}

bool Crossbar::take_response(std::size_t output, const Payload& payload) {
  if (!responses_.has_room(output)) return false;
  // Responses come roughly in order, so this one is near the front.
  Fifo<std::size_t>& awaited = outputs_[output]->awaited;
  std::size_t place = 0;
  while (transactions_[awaited[place]].payload != &payload) ++place;
  const std::size_t id = std::exchange(awaited[place], awaited.front());
  awaited.pop();
  responses_.push(output, transactions_[id].input, beats_of(payload, payload.is_read()), id,
                  breakdown_of(payload));
  return true;
}

void Crossbar::deliver_response(std::size_t id) {
  const auto [payload, input, output, offered, balanced_at] = transactions_.remove(id);
  if (output < outputs_.size()) {
    for (Traffic* traffic : {&inputs_[input]->traffic, &outputs_[output]->traffic}) {
      traffic->of(payload->is_write()).complete(length_of(*payload), now() - offered);
    }
  }
  if (balanced_at) inputs_[input]->balancer.complete(*payload, *balanced_at);
  inputs_[input]->port.respond(*payload);
}

}  // namespace millrace
