#include "models/pcie/packet_format.hpp"

#include <algorithm>

namespace millrace {
namespace {

constexpr Bytes double_word = 4_B;
constexpr Bytes data_credit = 16_B;
constexpr Bytes request_header = 16_B;  // This includes a 64-bit address.
constexpr Bytes completion_header = 12_B;

Bytes offset_in(Bytes block, Address address) {
  return Bytes{address.value() % block.count()};
}

// A packet carries whole, aligned words.
Bytes padded(Address address, Bytes length) {
  return Bytes{round_up((offset_in(double_word, address) + length).count(), double_word.count())};
}

// A flit has one sequence number and CRC for all its packets, and needs no framing.
Bytes wrapping(const PcieParams& params) {
  return (params.uses_flits() ? 0_B : 8_B) + (params.ecrc ? 4_B : 0_B);
}

void add_packet(PacketFormat::Cost& cost, Bytes overhead, Bytes payload) {
  cost.wire += overhead + payload;
  ++cost.credits.headers;
  cost.credits.data += ceil_div(payload.count(), data_credit.count());
}

}  // namespace

PacketFormat::PacketFormat(const PcieParams& params)
    : params_(params),
      request_overhead_(request_header + wrapping(params)),
      completion_overhead_(completion_header + wrapping(params)) {}

Bytes PacketFormat::next_length(bool is_write, Address address, Bytes remaining) const {
  const Bytes limit = is_write ? params_.max_payload : params_.max_read_request;
  return std::min(
      {remaining, limit - offset_in(double_word, address), 4_KiB - offset_in(4_KiB, address)});
}

PacketFormat::Cost PacketFormat::write(Address address, Bytes length) const {
  Cost cost;
  add_packet(cost, request_overhead_, padded(address, length));
  return cost;
}

PacketFormat::Cost PacketFormat::completions(Address address, Bytes length) const {
  const bool are_long = params_.completion_split == CompletionSplit::max_payload;
  const Bytes longest = are_long ? params_.max_payload : params_.completion_boundary;
  Cost cost;
  while (length > Bytes{}) {
    const bool fits = are_long && padded(address, length) <= longest;
    const Bytes part =
        fits ? length : std::min(length, longest - offset_in(params_.completion_boundary, address));
    add_packet(cost, completion_overhead_, padded(address, part));
    address = address + part;
    length -= part;
  }
  return cost;
}

}  // namespace millrace
