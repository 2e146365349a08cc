#include "models/kit/tlm/requester_ports.hpp"

#include <stdexcept>
#include <string>

namespace millrace {
namespace {

[[noreturn]] void refuse_straddling(const InitiatorPort& port) {
  throw std::runtime_error(std::string(port.name()) +
                           ": a packet crosses an end of the local addresses");
}

}  // namespace

RequesterPorts::RequesterPorts(std::optional<AddressRange> local,
                               std::function<void(const Payload&)> on_response,
                               std::function<void()> on_accepted)
    : local_(local) {
  const std::array names{"fabric_reads", "fabric_writes", "local_reads", "local_writes"};
  for (std::size_t i = 0; i < (local ? 4U : 2U); ++i) {
    const auto take = [this, i, on_response](const Payload& response) {
      if (!response.is_response_ok()) {
        throw std::runtime_error(std::string(ports_[i]->name()) + " got " +
                                 response.get_response_string());
      }
      on_response(response);
      return true;
    };
    ports_[i] =
        std::make_unique<InitiatorPort>(names[i], InitiatorPort::Handlers{take, on_accepted});
  }
}

void RequesterPorts::send(Payload& request) {
  const AddressRange range{address_of(request), length_of(request)};
  const bool is_local = local_ && local_->overlaps(range);
  if (is_local && !local_->contains(range)) [[unlikely]]
    refuse_straddling(port(Side::local, request.is_write()));
  if (is_local) request.set_address((address_of(request) - local_->begin).count());
  port(is_local ? Side::local : Side::fabric, request.is_write()).send(request);
}

}  // namespace millrace
