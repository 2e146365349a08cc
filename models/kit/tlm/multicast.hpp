#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "models/kit/tlm/payload.hpp"

namespace millrace {

// This extension asks a fabric to deliver a write to further addresses too. The fabric answers once
// every copy has been written.
struct Multicast : tlm::tlm_extension<Multicast> {
  // Each is the distance from the payload's address to a further one, modulo 2^64.
  using Offsets = std::shared_ptr<const std::vector<std::uint64_t>>;

  explicit Multicast(Offsets further) : offsets(std::move(further)) {}

  // Calls `visit` with the payload's own address, and then with each further one.
  void for_each_address(const Payload& payload, auto visit) const {
    visit(address_of(payload));
    for (const std::uint64_t offset : *offsets) visit(Address{payload.get_address() + offset});
  }

  tlm_extension_base* clone() const override { return new Multicast(*this); }
  void copy_from(const tlm_extension_base& other) override {
    offsets = static_cast<const Multicast&>(other).offsets;
  }

  Offsets offsets;
};

// Returns null for a payload with one destination.
inline const Multicast* multicast_of(const Payload& payload) {
  return payload.get_extension<Multicast>();
}

}  // namespace millrace
