#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "models/kit/base/units.hpp"

namespace millrace {

// Maps an address to the endpoint that holds it, and to the address that the endpoint sees. The
// endpoints are numbered from 0, route by route.
class AddressDecoder {
 public:
  // A range of addresses, which one endpoint holds or several hold between them. Several take it in
  // turn, a stripe each, and each sees its own stripes side by side from address 0.
  struct Route {
    AddressRange range;
    std::size_t endpoints = 1;
    Bytes stripe = {};  // needed only for several endpoints
  };
  struct Location {
    std::size_t endpoint;
    Address local;
    Bytes room;  // from the address to the end of its stripe or route, whichever comes first
  };

  // Throws std::invalid_argument, with `owner` in the message, unless the routes are in the order
  // of their addresses and do not overlap.
  AddressDecoder(const std::string& owner, const std::vector<Route>& routes);

  std::size_t endpoint_count() const { return endpoint_count_; }

  // Returns nothing for an unmapped address. It is inline because every packet passes through it.
  std::optional<Location> decode(Address address) const {
    const auto next = std::ranges::upper_bound(entries_, address, {},
                                               [](const Entry& each) { return each.range.begin; });
    if (next == entries_.begin()) return std::nullopt;
    const Entry& entry = *std::prev(next);
    // Offsets hold at the top of the address space too, where a range's end() wraps.
    const Bytes offset = address - entry.range.begin;
    if (offset >= entry.range.size) return std::nullopt;
    if (entry.endpoints != 1) return decode_interleaved(entry, offset);
    return Location{entry.first_endpoint, Address{} + offset, entry.range.size - offset};
  }

 private:
  struct Entry : Route {
    std::size_t first_endpoint;
  };

  static Location decode_interleaved(const Entry& entry, Bytes offset) {
    const std::uint64_t stripe = offset.count() / entry.stripe.count();
    const Bytes within{offset.count() % entry.stripe.count()};
    return {entry.first_endpoint + stripe % entry.endpoints,
            Address{} + entry.stripe * (stripe / entry.endpoints) + within,
            std::min(entry.stripe - within, entry.range.size - offset)};
  }

  std::vector<Entry> entries_;
  std::size_t endpoint_count_ = 0;
};

}  // namespace millrace
