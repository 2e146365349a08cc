#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "models/kit/activity.hpp"
#include "models/kit/clock.hpp"
#include "models/kit/initiator_port.hpp"
#include "models/kit/traffic.hpp"

namespace millrace {

// A core's own loads and stores. They go out in order, at most one a cycle and none before its
// time. One that shares bytes with another in flight waits for it, unless both are loads.
class AccessUnit : public sc_core::sc_module {
 public:
  struct Access {
    AddressRange range;
    bool is_write;
    std::optional<Time> not_before;
  };
  // Gives the next access, or nothing at the end.
  using Source = std::function<std::optional<Access>()>;

  AccessUnit(const sc_core::sc_module_name& name, Clock clock, std::size_t most_in_flight,
             Source source);

  InitiatorSocket& socket(bool writes) { return (writes ? writes_ : reads_).socket; }
  // Latencies count from `not_before`, or without one from when the access was next in line.
  const Traffic& traffic() const { return traffic_; }
  const Activity& activity() const { return activity_; }
  bool finished() const { return exhausted_ && in_flight_.empty(); }
  Time last_response() const { return last_response_; }

 private:
  struct InFlight {
    const Payload* payload;
    Access access;
  };

  void start_of_simulation() override { wake(); }
  InitiatorPort::Handlers handlers();
  void wake() { issuer_.ring_by(clock_.time_of(std::max(next_edge_, clock_.edge_from(now())))); }
  void issue();
  bool must_wait(const Access& access) const;
  void take_response(const Payload& response);

  Clock clock_;
  std::size_t most_in_flight_;
  Source source_;
  PacketPool pool_;
  InitiatorPort reads_{"reads", handlers()};
  InitiatorPort writes_{"writes", handlers()};

  std::optional<Access> next_;
  bool exhausted_ = false;
  bool awaits_acceptance_ = false;
  Cycles next_edge_;
  std::vector<InFlight> in_flight_;

  Traffic traffic_;
  Activity activity_;
  Time last_response_;
  Alarm issuer_{[this] { issue(); }};
};

}  // namespace millrace
