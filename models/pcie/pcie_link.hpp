#pragma once

#include <optional>

#include "models/kit/counters.hpp"
#include "models/kit/initiator_port.hpp"
#include "models/kit/slots.hpp"
#include "models/kit/target_port.hpp"
#include "models/kit/traffic.hpp"
#include "models/kit/wire.hpp"
#include "models/pcie/pcie_params.hpp"

namespace millrace {

// A full-duplex link from a device's DMA engine to host memory. Writes and read requests share
// the wire to the host; completions have the wire to the device. Every packet pays its header.
// A write ends when host memory has it.
class PcieLink : public sc_core::sc_module {
 public:
  PcieLink(const sc_core::sc_module_name& name, const PcieParams& params);

  TargetSocket& device_socket(bool writes) { return (writes ? writes_in_ : reads_in_).socket; }
  InitiatorSocket& host_socket(bool writes) { return (writes ? writes_out_ : reads_out_).socket; }

  // Reads bring data to the device, writes to the host.
  const Traffic& traffic() const { return traffic_; }
  Counters counters() const;

 private:
  // A transaction from the device.
  struct Transfer {
    Payload* payload;
    Time offered;
    Bytes outstanding;
  };
  // What the host sees of it: a read request, or a whole write.
  struct Part {
    std::size_t transfer;
    Bytes offset;
    Bytes length;
  };
  enum class Step { reach_host, reach_device };
  struct Event {
    Step step;
    std::size_t part;
  };

  std::size_t open_transfer(Payload& payload, Time offered);
  bool take_read(Payload& payload, Time offered);
  bool take_write(Payload& payload, Time offered);
  void request_reads();
  void send_to_host(std::size_t part);
  bool take_host_response(const Payload& response);
  void finish_part(std::size_t part);

  PcieParams params_;
  Wire to_host_;
  Wire to_device_;
  PacketPool pool_;
  TargetPort reads_in_;
  TargetPort writes_in_;
  InitiatorPort reads_out_;
  InitiatorPort writes_out_;

  Slots<Transfer> transfers_;
  Slots<Part> parts_;
  std::optional<Part> unrequested_;  // the rest of the read that waits for tags
  std::uint64_t free_tags_;
  bool write_crossing_ = false;

  Traffic traffic_;
  TimedQueue<Event> events_{[this](const Event& event) {
    event.step == Step::reach_host ? send_to_host(event.part) : finish_part(event.part);
  }};
};

}  // namespace millrace
