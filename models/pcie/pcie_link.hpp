#pragma once

#include <deque>
#include <optional>

#include "models/kit/base/slots.hpp"
#include "models/kit/event/wire.hpp"
#include "models/kit/stats/counters.hpp"
#include "models/kit/stats/latency_breakdown.hpp"
#include "models/kit/stats/traffic.hpp"
#include "models/kit/tlm/initiator_port.hpp"
#include "models/kit/tlm/target_port.hpp"
#include "models/pcie/credit_pool.hpp"
#include "models/pcie/packet_format.hpp"

namespace millrace {

// A full-duplex link from a device's DMA channels to host memory. Write packets and read requests
// take turns on the wire to the host, and within each kind the channels do. Completions have the
// wire to the device. A write ends when host memory has it.
class PcieLink : public sc_core::sc_module {
 public:
  PcieLink(const sc_core::sc_module_name& name, const PcieParams& params);

  // Either socket of a channel takes both commands. There are two so that reads and writes need not
  // share a request slot.
  TargetSocket& device_socket(std::size_t channel, bool writes) {
    return stream(writes).inputs.at(channel).socket;
  }
  InitiatorSocket& host_socket(bool writes) { return stream(writes).output.socket; }

  // Reads bring data to the device, writes to the host.
  const Traffic& traffic() const { return traffic_; }
  // Traffic between cards takes these wires too.
  Wire& wire_to_host() { return to_host_; }
  Wire& wire_to_device() { return to_device_; }

  static const CounterTable<PcieLink>& counter_table();
  Counters counters() const { return read_counters(*this); }

 private:
  // A transaction from the device.
  struct Transfer {
    Payload* payload;
    std::size_t channel;
    TargetPort* input;
    Time offered;
    Bytes sent;
    Bytes finished;
  };
  // A write packet, or a read request with its completions.
  struct Part {
    std::size_t transfer;
    Bytes offset;
    Bytes length;
    PacketFormat::Cost request;
    PacketFormat::Cost completions;
    LatencyBreakdown* breakdown = nullptr;  // Only a transfer's last part records its latency.
  };
  // The reads, or the writes, of all channels.
  struct Stream {
    Stream(PcieLink& link, bool writes);

    std::deque<TargetPort> inputs;
    InitiatorPort output;
    CreditPool credits;
    Time interval;
    Time next_allowed;
    // Each channel has one transfer at a time being cut into packets.
    std::vector<bool> is_sending;
    Fifo<std::size_t> turns;  // The transfers being cut take turns in this order.
    Fifo<Credits> at_host;    // the credits of the packets that the host has yet to take
    std::uint64_t packets = 0;
    std::optional<Time> starved;  // when the stream last lacked a tag or a credit
    Backlog backlog;              // This tracks the wire that carries the stream's data.
  };
  enum class Step { reach_host, reach_device, read_credits, write_credits };
  struct Event {
    Step step;
    std::size_t part;
    Credits credits;
  };

  Stream& stream(bool writes) { return writes ? writes_ : reads_; }
  bool take_transfer(bool by_write_socket, std::size_t channel, Payload& payload, Time offered);
  void wake() { sender_.fire_by(std::max(now(), wire_free_)); }
  void send_next();
  std::optional<Part> sendable_part(bool writes);
  void send(bool writes, const Part& part);
  void record_sending(bool writes, Part& last);
  void record_wire(bool writes, const Part& last, Time took);
  Time arrival_of(Time last_byte) const;
  void handle(const Event& event);
  void pass_to_host(std::size_t part);
  void return_credits(bool writes);
  bool take_host_response(const Payload& response);
  void finish_part(std::size_t part);

  PcieParams params_;
  PacketFormat format_;
  Clock updates_;
  Wire to_host_;
  Wire to_device_;
  Time wire_free_;  // when the wire to the host is free
  bool writes_go_first_ = false;
  bool sockets_are_mixed_ = false;  // A request has had to wait in the other command's socket.
  PacketPool pool_;
  Stream reads_{*this, false};
  Stream writes_{*this, true};
  CreditPool completion_room_;
  std::uint64_t free_tags_;
  Slots<Transfer> transfers_;
  Slots<Part> parts_;

  Traffic traffic_;
  std::uint64_t completions_ = 0;
  TimedEvent sender_{[this] { send_next(); }};
  TimedQueue<Event> events_{[this](const Event& event) { handle(event); }};
};

}  // namespace millrace
