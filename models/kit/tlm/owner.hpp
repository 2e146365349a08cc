#pragma once

#include <algorithm>
#include <optional>

#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/payload.hpp"
#include "models/kit/tlm/service.hpp"

namespace millrace {

// Spaces requests so that their bytes never pass a rate. It saves nothing up while idle.
class BandwidthCap {
 public:
  BandwidthCap() = default;  // The default caps nothing.
  explicit BandwidthCap(Bandwidth rate) : rate_(rate) {}

  // Returns when a request that is ready at `ready` may go.
  Time reserve(Time ready, Bytes length) {
    if (rate_ == Bandwidth{}) return ready;
    const Time start = std::max(ready, free_);
    free_ = start + Time{scale_up(length.count(), picoseconds_per_second, rate_.count())};
    return start;
  }

 private:
  Bandwidth rate_;
  Time free_;
};

// The one for whom requesters work, such as a tenant of a chip. It must outlive its packets. The
// caps and the counts cover the requests that requesters send across the fabric.
struct Owner {
  std::optional<Service> service;  // Without one, arbiters do not look at the owner.
  WayRange ways;                   // Its misses replace lines only in these.
  AddressRange dram;               // `dram_cap` and `dram_bytes` apply to these addresses.
  BandwidthCap cap, dram_cap;

  Traffic traffic;
  Bytes dram_bytes;
};

// These return null if there is no owner, or it has no service.
inline const Service* service_of(const Owner* owner) {
  return owner != nullptr && owner->service ? &*owner->service : nullptr;
}
inline const Service* service_of(const Payload& payload) {
  return service_of(owner_of(payload));
}

}  // namespace millrace
