#pragma once

#include <deque>
#include <list>
#include <vector>

#include "models/core/access_job.hpp"
#include "models/core/access_stalls.hpp"
#include "models/core/load_cache.hpp"
#include "models/kit/base/clock.hpp"
#include "models/kit/stats/activity.hpp"
#include "models/kit/stats/completion.hpp"
#include "models/kit/tlm/requester_ports.hpp"

namespace millrace {

// Issues a core's own loads and stores, one a cycle, in round robin among its jobs. A job's
// accesses go out in order, and none before its time. An access waits while it overlaps one of the
// same job in flight, unless both are loads.
class AccessUnit : public sc_core::sc_module {
 public:
  // With a `cache` of some size, loads that hit in it read the local memory instead.
  AccessUnit(const sc_core::sc_module_name& name, Clock clock, AddressRange local,
             Bytes cache = {});
  ~AccessUnit() override;

  InitiatorSocket& socket(Side side, bool writes) { return ports_.socket(side, writes); }
  void submit(AccessJob job, Completion completion);

  const Traffic& traffic() const { return traffic_; }
  const Activity& activity() const { return activity_; }

 private:
  using Data = std::vector<unsigned char>;  // empty if only the timing matters
  struct InFlight {
    const Payload* payload;
    Access access;
    Time since;
    Data data;
    bool missed;
  };
  struct Store {
    AddressRange range;
    Data data;
  };
  struct Stream {
    AccessJob job;
    Completion completion;
    Time started;
    AccessStalls waits{started};
    std::optional<Access> next;
    Time due;  // when `next` may be issued
    bool exhausted = false;
    std::vector<InFlight> in_flight;
    std::deque<Store> stores;  // These stores follow loads that have ended.

    void look_ahead();
    bool must_wait() const;
  };

  void wake() { issuer_.fire_by(clock_.time_of(std::max(next_edge_, clock_.edge_from(now())))); }
  void issue();
  void send(Stream& stream, Access access, Data data = {});
  void take_response(const Payload& response);
  void finish_streams();

  Clock clock_;
  AddressRange local_;
  std::optional<LoadCache> cache_;
  PacketPool pool_;
  RequesterPorts ports_;

  std::list<Stream> streams_;  // The first stream has the next turn.
  bool awaits_acceptance_ = false;
  Cycles next_edge_;
  std::size_t in_flight_ = 0;

  Traffic traffic_;
  Activity activity_;
  TimedEvent issuer_{[this] { issue(); }};
};

}  // namespace millrace
