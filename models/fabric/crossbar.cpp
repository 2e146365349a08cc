#include "models/fabric/crossbar.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace millrace {
namespace {

std::vector<std::size_t> number_outputs(const std::vector<Crossbar::Route>& routes,
                                        std::size_t requesters) {
  std::vector<std::size_t> first{0};
  for (const Crossbar::Route& route : routes) {
    first.push_back(first.back() + route.shared_ports.value_or(requesters));
  }
  return first;
}

// This holds for a route that ends at the top of the address space too, where its end() wraps.
Bytes room_from(Address address, const Crossbar::Route& route) {
  return route.range.size - (address - route.range.begin);
}

// A streaming transfer goes over the same few addresses again and again.
Bytes extent_of(const Payload& payload) {
  const Bytes width{payload.get_streaming_width()};
  return width == 0_B ? length_of(payload) : std::min(width, length_of(payload));
}

void check_routes(const std::string& name, const std::vector<Crossbar::Route>& routes) {
  for (std::size_t i = 0; i < routes.size(); ++i) {
    const std::string route = name + ": route " + std::to_string(i);
    if (routes[i].shared_ports == 0U) throw std::invalid_argument(route + " has no port");
    if (i == 0) continue;
    const AddressRange before = routes[i - 1].range;
    const Address begin = routes[i].range.begin;
    if (begin < before.begin || begin - before.begin < before.size) {
      throw std::invalid_argument(route + " begins before the previous one ends");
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

// The response switch has one more source than there are outputs: it answers unmapped addresses.
Crossbar::Crossbar(const sc_core::sc_module_name& name, const FabricParams& params,
                   std::size_t requesters, std::vector<Route> routes)
    : sc_module(name),
      width_(params.width),
      routes_(std::move(routes)),
      first_output_(number_outputs(routes_, requesters)),
      requests_(params, requesters, first_output_.back(),
                {.on_arrival =
                     [this](std::size_t output, std::size_t id) {
                       outputs_[output]->awaited.push_back(id);
                       outputs_[output]->port.send(*transactions_[id].payload);
                     },
                 .on_room = [this](std::size_t input) { inputs_[input]->port.retry(); }}),
      responses_(params, first_output_.back() + 1, requesters,
                 {.on_arrival = [this](std::size_t, std::size_t id) { deliver_response(id); },
                  .on_room =
                      [this](std::size_t output) {
                        if (output < outputs_.size()) outputs_[output]->port.retry();
                      }}) {
  check_routes(this->name(), routes_);
  for (std::size_t i = 0; i < requesters; ++i) inputs_.push_back(std::make_unique<Input>(*this, i));
  for (std::size_t i = 0; i < first_output_.back(); ++i)
    outputs_.push_back(std::make_unique<Output>(*this, i));
}

inline const Crossbar::Route* Crossbar::route_at(Address address) const {
  const auto next = std::ranges::upper_bound(routes_, address, {},
                                             [](const Route& each) { return each.range.begin; });
  if (next == routes_.begin()) return nullptr;
  const Route& route = *std::prev(next);
  return address - route.range.begin < route.range.size ? &route : nullptr;
}

inline std::optional<std::size_t> Crossbar::route_to_output(std::size_t input,
                                                            Payload& payload) const {
  const Address address = address_of(payload);
  const Route* route = route_at(address);
  if (route == nullptr || extent_of(payload) > room_from(address, *route)) return std::nullopt;
  const std::uint64_t offset = (address - route->range.begin).count();
  payload.set_address(offset);
  return first_output_[route - routes_.data()] +
         (route->shared_ports ? offset / port_interleave.count() % *route->shared_ports : input);
}

// A debug access stops at the end of its route, and its sender gets the payload back as it was.
unsigned Crossbar::debug(std::size_t input, Payload& payload) {
  const Address address = address_of(payload);
  const Route* route = route_at(address);
  if (route == nullptr) return 0;
  const unsigned length = payload.get_data_length();
  payload.set_data_length(
      static_cast<unsigned>(std::min(Bytes{length}, room_from(address, *route)).count()));
  const unsigned count =
      outputs_[route_to_output(input, payload).value()]->port.socket->transport_dbg(payload);
  payload.set_address(address.value());
  payload.set_data_length(length);
  return count;
}

bool Crossbar::take_request(std::size_t input, Payload& payload, Time offered) {
  if (!requests_.has_room(input)) return false;
  std::optional<std::size_t> output = route_to_output(input, payload);
  if (!output) {
    payload.set_response_status(tlm::TLM_ADDRESS_ERROR_RESPONSE);
    responses_.push(outputs_.size(), input, 1_cycles,
                    transactions_.add({&payload, input, outputs_.size(), offered}));
    return true;
  }

  output = balance(input, payload, *output);
  ++inputs_[input]->traffic.of(payload.is_write()).issued;
  ++outputs_[*output]->traffic.of(payload.is_write()).issued;
  requests_.push(input, *output, beats_of(payload, payload.is_write()),
                 transactions_.add({&payload, input, *output, offered}), breakdown_of(payload));
  return true;
}

// Of the ports of the memory behind `output`, the one that `payload` takes.
std::size_t Crossbar::balance(std::size_t input, const Payload& payload, std::size_t output) {
  const auto first = std::ranges::upper_bound(first_output_, output) - 1;
  const std::optional<std::size_t> ports = routes_[first - first_output_.begin()].shared_ports;
  return ports ? inputs_[input]->balancer.choose(payload, {*first, *ports}, output) : output;
}

bool Crossbar::take_response(std::size_t output, const Payload& payload) {
  if (!responses_.has_room(output)) return false;
  std::vector<std::size_t>& awaited = outputs_[output]->awaited;
  const auto id = std::ranges::find(
      awaited, &payload, [this](std::size_t each) { return transactions_[each].payload; });
  responses_.push(output, transactions_[*id].input, beats_of(payload, payload.is_read()), *id,
                  breakdown_of(payload));
  awaited.erase(id);
  return true;
}

void Crossbar::deliver_response(std::size_t id) {
  const auto [payload, input, output, offered] = transactions_.remove(id);
  if (output < outputs_.size()) {
    for (Traffic* traffic : {&inputs_[input]->traffic, &outputs_[output]->traffic}) {
      traffic->of(payload->is_write()).complete(length_of(*payload), now() - offered);
    }
  }
  inputs_[input]->balancer.complete(*payload);
  inputs_[input]->port.respond(*payload);
}

}  // namespace millrace
