#pragma once

#include "models/host/host_params.hpp"
#include "models/kit/memory.hpp"
#include "models/kit/wire.hpp"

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
    complete(request, data_path_.send(now(), request.length()) + latency_);
    return true;
  }

  double peak_gb_s_;
  Time latency_;
  Wire data_path_;
};

}  // namespace millrace
