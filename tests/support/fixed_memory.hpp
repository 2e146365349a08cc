#pragma once

#include <limits>
#include <vector>

#include "models/kit/tlm/memory.hpp"
#include "models/sram/sram_causes.hpp"

namespace millrace::test {

// Answers every request after the same latency, and keeps a log.
class FixedMemory : public Memory {
 public:
  struct Access {
    bool is_write;
    Address address;
    Bytes length;
    Time accepted;
  };

  FixedMemory(const sc_core::sc_module_name& name, Time latency, std::size_t ports = 1,
              std::size_t depth = 1024)
      : Memory(name, 1_GiB, ports, depth), latency_(latency) {}

  double peak_gb_s() const override { return std::numeric_limits<double>::infinity(); }

  std::vector<Access> log;

 private:
  bool accept(const Request& request) override {
    log.push_back({request.is_write(), request.address(), request.length(), now()});
    complete(request, now() + latency_);
    return true;
  }
  Cause full_port_cause() const override { return cause::l2_in_flight; }

  Time latency_;
};

}  // namespace millrace::test
