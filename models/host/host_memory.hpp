#pragma once

#include "models/host/host_causes.hpp"
#include "models/host/host_params.hpp"
#include "models/kit/event/wire.hpp"
#include "models/kit/tlm/memory.hpp"

namespace millrace {

// Host memory as a device sees it: one data path, and a fixed latency after it.
class HostMemory : public Memory {
 public:
  HostMemory(const sc_core::sc_module_name& name, const HostParams& params, std::size_t ports)
      : Memory(name, params.size, ports, params.queue),
        peak_gb_s_(params.peak_gb_s()),
        latency_(to_time(params.latency, params.clock)),
        data_path_(params.bandwidth) {}

  double peak_gb_s() const override { return peak_gb_s_; }

 private:
  bool accept(const Request& request) override {
    const Time sent = data_path_.send(now(), request.length());
    const bool waited = std::exchange(free_, sent) > now();
    const Time backlog = backlog_.note(now(), waited);
    if (LatencyBreakdown* breakdown = request.breakdown) {
      const double service = data_path_.ps_for(request.length());
      if (waited) breakdown->queue(cause::host_bandwidth, (sent - now()).real() - service, backlog);
      breakdown->serve(cause::host_bandwidth, service);
      breakdown->travel(cause::host_latency, latency_.real(), ordinary_latency.real());
    }
    complete(request, sent + latency_);
    return true;
  }
  Cause full_port_cause() const override { return cause::host_latency; }

  static constexpr Time ordinary_latency = 1_us;

  double peak_gb_s_;
  Time latency_;
  Wire data_path_;
  Time free_;
  Backlog backlog_;
};

}  // namespace millrace
