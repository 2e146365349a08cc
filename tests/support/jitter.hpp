#pragma once

#include "models/kit/base/fifo.hpp"
#include "models/kit/base/random.hpp"
#include "models/kit/event/timed_queue.hpp"
#include "models/kit/tlm/payload.hpp"

namespace millrace::test {

// A bridge that delays every phase at random and takes every legal path through the protocol:
// return values, backward calls, annotated delays, an implied END_REQ and early completion.
// It is written apart from the kit's ports, since it is there to test them.
class Jitter : public sc_core::sc_module,
               private tlm::tlm_fw_transport_if<>,
               private tlm::tlm_bw_transport_if<> {
 public:
  Jitter(const sc_core::sc_module_name& name, std::uint64_t seed);

  TargetSocket upstream{"upstream"};
  InitiatorSocket downstream{"downstream"};

 private:
  tlm::tlm_sync_enum nb_transport_fw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  tlm::tlm_sync_enum nb_transport_bw(Payload& payload, tlm::tlm_phase& phase,
                                     sc_core::sc_time& delay) override;
  void b_transport(Payload& payload, sc_core::sc_time& delay) override;
  bool get_direct_mem_ptr(Payload&, tlm::tlm_dmi&) override { return false; }
  unsigned transport_dbg(Payload&) override { return 0; }
  void invalidate_direct_mem_ptr(sc_dt::uint64, sc_dt::uint64) override {}

  sc_core::sc_time random_delay();
  void after(const sc_core::sc_time& delay, const std::function<void()>& action);
  void end_upstream_request(Payload& payload);
  void end_downstream_request(const Payload& payload, const sc_core::sc_time& delay);
  void end_upstream_response(const sc_core::sc_time& delay);
  void send_request();
  void send_response();

  Random random_;
  Fifo<Payload*> requests_;
  Fifo<Payload*> responses_;
  Payload* upstream_response_ = nullptr;
  const Payload* downstream_request_ = nullptr;
  bool downstream_busy_ = false;
  // The latest time annotated upstream, which later calls may not precede.
  sc_core::sc_time upstream_time_;
  TimedQueue<std::function<void()>> actions_{[](const auto& action) { action(); }};
};

}  // namespace millrace::test
