#include "models/kit/tlm/payload.hpp"

#include <array>

#include "models/kit/base/immortal.hpp"

namespace millrace {
namespace {

std::array<unsigned char, longest_timing_payload.count()> timing_only_buffer;

}  // namespace

bool carries_data(const Payload& payload) {
  return payload.get_data_ptr() != timing_only_buffer.data();
}

PacketPool::~PacketPool() {
  if (in_use() == 0) return;
  auto& heir = make_immortal<PacketPool>();
  heir.packets_.swap(packets_);
  for (Packet& packet : heir.packets_) packet.set_mm(&heir);
}

Packet& PacketPool::make(bool is_write, Address address, Bytes length, std::size_t tag,
                         unsigned char* data) {
  if (spare_.empty()) {
    spare_.push_back(&packets_.emplace_back(static_cast<tlm::tlm_mm_interface*>(this)));
  }
  Packet& packet = *spare_.back();
  spare_.pop_back();
  packet.tag = tag;
  packet.link.breakdown = nullptr;
  packet.ownership.owner = nullptr;
  packet.set_command(is_write ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND);
  packet.set_address(address.value());
  packet.set_data_ptr(data != nullptr ? data : timing_only_buffer.data());
  packet.set_data_length(static_cast<unsigned>(length.count()));
  packet.set_streaming_width(packet.get_data_length());
  packet.set_dmi_allowed(false);
  packet.set_response_status(tlm::TLM_INCOMPLETE_RESPONSE);
  return packet;
}

void PacketPool::free(Payload* payload) {
  payload->reset();
  spare_.push_back(static_cast<Packet*>(payload));
}

}  // namespace millrace
