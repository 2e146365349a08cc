#include "models/pcie/pcie_link.hpp"

#include <algorithm>

namespace millrace {
namespace {

// Framing, sequence number, CRC and header, with 64-bit addresses and no end-to-end CRC.
constexpr Bytes request_overhead = 24_B;
constexpr Bytes completion_overhead = 20_B;

// No packet may cross a 4 KiB boundary.
Bytes packet_length(Address address, Bytes remaining, Bytes limit) {
  return std::min({remaining, limit, 4_KiB - Bytes{address.value() % (4_KiB).count()}});
}

std::uint64_t count_packets(Address address, Bytes length, Bytes limit) {
  std::uint64_t packets = 0;
  for (Bytes done; done < length; ++packets) {
    done += packet_length(address + done, length - done, limit);
  }
  return packets;
}

}  // namespace

PcieLink::PcieLink(const sc_core::sc_module_name& name, const PcieParams& params)
    : sc_module(name),
      params_(params),
      to_host_(params.packet_rate()),
      to_device_(params.packet_rate()),
      reads_in_("reads_in", {std::bind_front(&PcieLink::take_read, this)}),
      writes_in_("writes_in", {std::bind_front(&PcieLink::take_write, this)}),
      reads_out_("reads_out", {std::bind_front(&PcieLink::take_host_response, this)}),
      writes_out_("writes_out",
                  {.on_response = std::bind_front(&PcieLink::take_host_response, this),
                   .on_accepted =
                       [this] {
                         write_crossing_ = false;
                         writes_in_.retry();
                       }}),
      free_tags_(params.tags) {}

Counters PcieLink::counters() const {
  return {
      {"to_device_bytes", traffic_.reads.bytes.count(), "Data moved from host to device."},
      {"to_host_bytes", traffic_.writes.bytes.count(), "Data moved from device to host."},
      {"to_device_wire_bytes", to_device_.sent().count(), "That data with its packet overhead."},
      {"to_host_wire_bytes", to_host_.sent().count(),
       "That data with its packet overhead, and the read requests."},
  };
}

std::size_t PcieLink::open_transfer(Payload& payload, Time offered) {
  ++traffic_.of(payload.is_write()).issued;
  return transfers_.add({&payload, offered, length_of(payload)});
}

bool PcieLink::take_read(Payload& payload, Time offered) {
  if (unrequested_) return false;
  unrequested_ = {open_transfer(payload, offered), Bytes{}, length_of(payload)};
  request_reads();
  return true;
}

bool PcieLink::take_write(Payload& payload, Time offered) {
  // One at a time, so that read requests get onto the wire between writes.
  if (write_crossing_) return false;
  write_crossing_ = true;
  const Bytes length = length_of(payload);
  const std::uint64_t packets = count_packets(address_of(payload), length, params_.max_payload);
  events_.push(to_host_.send(now(), length + request_overhead * packets),
               {Step::reach_host, parts_.add({open_transfer(payload, offered), Bytes{}, length})});
  return true;
}

void PcieLink::request_reads() {
  for (; unrequested_ && free_tags_ > 0; --free_tags_) {
    Part& rest = *unrequested_;
    const Address address = address_of(*transfers_[rest.transfer].payload) + rest.offset;
    const Bytes length = packet_length(address, rest.length, params_.max_read_request);
    events_.push(to_host_.send(now(), request_overhead),
                 {Step::reach_host, parts_.add({rest.transfer, rest.offset, length})});
    rest.offset += length;
    rest.length -= length;
    if (rest.length == Bytes{}) {
      unrequested_.reset();
      reads_in_.retry();
    }
  }
}

void PcieLink::send_to_host(std::size_t part) {
  const auto [transfer, offset, length] = parts_[part];
  const Payload& whole = *transfers_[transfer].payload;
  unsigned char* data = carries_data(whole) ? whole.get_data_ptr() + offset.count() : nullptr;
  (whole.is_write() ? writes_out_ : reads_out_)
      .send(pool_.make(whole.is_write(), address_of(whole) + offset, length, part, data));
}

bool PcieLink::take_host_response(const Payload& response) {
  const std::size_t part = PacketPool::tag_of(response);
  Payload& whole = *transfers_[parts_[part].transfer].payload;
  if (whole.get_response_status() == tlm::TLM_INCOMPLETE_RESPONSE || whole.is_response_ok()) {
    whole.set_response_status(response.get_response_status());
  }
  Time arrival = now();
  if (response.is_read()) {
    const Bytes length = length_of(response);
    const std::uint64_t completions = ceil_div(length.count(), params_.max_payload.count());
    arrival = to_device_.send(now(), length + completion_overhead * completions);
  }
  events_.push(arrival, {Step::reach_device, part});
  return true;
}

void PcieLink::finish_part(std::size_t part) {
  const Part finished = parts_.remove(part);
  Transfer& transfer = transfers_[finished.transfer];
  Payload& payload = *transfer.payload;
  const bool is_write = payload.is_write();
  transfer.outstanding -= finished.length;
  if (transfer.outstanding == Bytes{}) {
    const Time offered = transfers_.remove(finished.transfer).offered;
    traffic_.of(is_write).complete(length_of(payload), now() - offered);
    (is_write ? writes_in_ : reads_in_).respond(payload);
  }
  if (!is_write) {
    ++free_tags_;
    request_reads();
  }
}

}  // namespace millrace
