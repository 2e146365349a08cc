#pragma once

#include "models/kit/tlm/payload.hpp"

namespace millrace {

// This extension says which of a fabric's networks a request and its response take.
struct NetworkChoice : tlm::tlm_extension<NetworkChoice> {
  explicit NetworkChoice(std::size_t number) : network(number) {}

  tlm_extension_base* clone() const override { return new NetworkChoice(*this); }
  void copy_from(const tlm_extension_base& other) override {
    network = static_cast<const NetworkChoice&>(other).network;
  }

  std::size_t network;
};

// A payload without the extension takes the first network.
inline std::size_t network_of(const Payload& payload) {
  const auto* choice = payload.get_extension<NetworkChoice>();
  return choice != nullptr ? choice->network : 0;
}

}  // namespace millrace
