#pragma once

#include "models/pcie/pcie_params.hpp"

namespace millrace {

// How a link cuts data into transaction-layer packets, and what each costs.
class PacketFormat {
 public:
  struct Cost {
    Bytes wire;
    Credits credits;
  };

  explicit PacketFormat(const PcieParams& params);

  // How much of `remaining` the next write packet carries, or the next read request asks for.
  Bytes next_length(bool is_write, Address address, Bytes remaining) const;

  Cost write(Address address, Bytes length) const;
  Cost read_request() const { return {request_overhead_, {.headers = 1}}; }
  // The cost of all completions that answer one read request.
  Cost completions(Address address, Bytes length) const;

 private:
  PcieParams params_;
  Bytes request_overhead_;
  Bytes completion_overhead_;
};

}  // namespace millrace
