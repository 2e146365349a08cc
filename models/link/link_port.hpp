#pragma once

#include <cstddef>

#include "models/kit/stats/counters.hpp"
#include "models/kit/tlm/memory.hpp"
#include "models/link/link_params.hpp"

namespace millrace {

class Interconnect;

// One chip's end of its links, which its DMA engines see as a memory of LinkWindows. A write sends,
// and is answered once it has left the chip. A read receives, and is answered once its bytes have
// arrived. Both take the bytes of a window in the order of their requests, whatever the addresses
// within it. The port must be attached to an Interconnect before it is used.
class LinkPort : public Memory {
 public:
  LinkPort(const sc_core::sc_module_name& name, const LinkParams& params, std::size_t ports);

  double peak_gb_s() const override { return 2 * peak_gb_s_; }
  static const CounterTable<LinkPort>& counter_table();
  Counters counters(Time /*end*/) const override { return read_counters(*this); }

 private:
  friend class Interconnect;
  using Memory::complete;
  using Memory::Request;

  bool accept(const Request& request) override;
  Cause full_port_cause() const override;
  bool masks_writes() const override { return false; }

  double peak_gb_s_;
  Interconnect* interconnect_ = nullptr;
  std::size_t chip_ = 0;
  Bytes wire_bytes_;
};

}  // namespace millrace
