#include "models/pcie/pcie_params.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "models/pcie/packet_format.hpp"

// Up to generation 5, the rates and overheads are those of pcie-bench's model (Neugebauer et al.,
// SIGCOMM 2018).

namespace millrace {
namespace {

constexpr double flit_bytes = 256;
constexpr double flit_check_bytes = 14;  // CRC and forward error correction
constexpr double flit_packet_bytes = 236;

double signalling_gb_s(const PcieParams& link) {
  constexpr std::array gigatransfers{2.5, 5.0, 8.0, 16.0, 32.0, 64.0, 128.0};
  return gigatransfers.at(link.generation - 1) * static_cast<double>(link.lanes) / 8;
}

// Symbol times from one acknowledgement and credit update to the next.
double update_interval(const PcieParams& link) {
  const bool short_payload = link.max_payload <= 256_B;
  const double factor = link.lanes == 16  ? (short_payload ? 3.0 : 2.0)
                        : !short_payload  ? 1.0
                        : link.lanes == 8 ? 2.5
                                          : 1.4;
  const double internal_delay = link.generation == 1 ? 19 : link.generation == 2 ? 70 : 115;
  return std::floor((link.max_payload.real() + 28) * factor / static_cast<double>(link.lanes) +
                    internal_delay);
}

void require_room(const char* key, std::uint64_t given, std::uint64_t needed, const char* what) {
  if (given == 0 || given >= needed) return;
  throw ParameterError(key, fmt::format("got {}, but {} can need {}; give at least that, or 0 for "
                                        "no limit",
                                        given, what, needed));
}

}  // namespace

Parameters PcieParams::parameters() {
  const auto credits = [](std::uint64_t& count) { return param::Count{&count, 0, 1U << 20U}; };
  const auto delay = [](Time& time) { return param::Period{&time, Time{}, 1000_us}; };
  constexpr KeyRole credit_role{KeyScaling::detail, ideal::Least{}};
  return {
      {"generation", param::Count{&generation, 1, 7},
       "Sets the lane rate and the encoding. Generations 6 and 7 run in flit mode.",
       KeyRole{.scaling = KeyScaling::generation, .ideal = ideal::Most{}, .ideal_order = -1}},
      {"lanes", param::Count{&lanes, 1, 16, true}, "Link width.",
       KeyRole{.scaling = KeyScaling::hardware, .ideal = ideal::Most{}, .ideal_order = -2}},
      {"max_payload", param::Size{&max_payload, 128_B, 4_KiB, true},
       "The most data in one write or completion packet.",
       KeyRole{KeyScaling::detail, ideal::Most{}}},
      {"max_read_request", param::Size{&max_read_request, 128_B, 4_KiB, true},
       "The most that one read request asks for.", KeyRole{KeyScaling::detail, ideal::Most{}}},
      {"tags", param::Count{&tags, 1, 16384}, "Read requests in flight.",
       KeyRole{.scaling = KeyScaling::detail,
               .ideal = ideal::Most{},
               .scaling_order = -1,
               .ideal_order = -1}},
      // Transfers that share the link delay the one that is needed first, so more may be slower.
      {"channels", param::Count{&channels, 1, 64},
       "DMA engines that share the link. Uploads take turns on the even ones, downloads on the "
       "odd.",
       KeyRole{KeyScaling::detail, ideal::AtLeast{2}}},
      {"completion_boundary", param::Size{&completion_boundary, 64_B, 128_B, true},
       "Every completion of a read but its last ends on a multiple of this.", no_role},
      {"completion_split", param::Choice{&completion_split, {"max_payload", "every_boundary"}},
       "Whether the host sends the longest completions it may, or one for each boundary.",
       KeyRole{.ideal = ideal::Option{"max_payload"}}},
      {"ecrc", param::Flag{&ecrc}, "Adds an end-to-end CRC of 4 B to each packet.",
       KeyRole{.ideal = ideal::Least{}}},
      {"latency", delay(latency),
       "One crossing, for a packet or a credit, beyond its time on the wire.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"read_interval", delay(read_interval),
       "The least time from one of the device's read requests to the next.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"write_interval", delay(write_interval),
       "The least time from one of the device's write packets to the next.",
       KeyRole{KeyScaling::delay, ideal::Least{}}},
      {"credits.posted_headers", credits(posted.headers),
       "Write packets that the host has room for. 0 is no limit, for all credits.", credit_role},
      {"credits.posted_data", credits(posted.data), "Its room for their data, in units of 16 B.",
       credit_role},
      {"credits.non_posted_headers", credits(non_posted.headers),
       "Read requests that the host has room for.", credit_role},
      {"credits.completion_headers", credits(completion.headers),
       "Completions that the device has room for. It reserves the room before it asks.",
       credit_role},
      {"credits.completion_data", credits(completion.data),
       "Its room for their data, in units of 16 B.", credit_role},
  };
}

void PcieParams::check() const {
  const PacketFormat format(*this);
  require_room("credits.posted_data", posted.data,
               format.write(Address{}, max_payload).credits.data, "one packet of max_payload");
  Credits most;
  for (Bytes offset; offset < completion_boundary; offset += 4_B) {
    const Address start = Address{} + offset;
    const Credits needed =
        format.completions(start, format.next_length(false, start, max_read_request)).credits;
    most = {std::max(most.headers, needed.headers), std::max(most.data, needed.data)};
  }
  const char* read = "one read of max_read_request";
  require_room("credits.completion_headers", completion.headers, most.headers, read);
  require_room("credits.completion_data", completion.data, most.data, read);
}

double PcieParams::peak_gb_s() const {
  const double encoding = uses_flits()      ? 1 - flit_check_bytes / flit_bytes
                          : generation <= 2 ? 8.0 / 10
                                            : 128.0 / 130;
  return signalling_gb_s(*this) * encoding;
}

Bandwidth PcieParams::packet_rate() const {
  constexpr double update_symbols = 16;
  constexpr double skip_share = 4.0 / 1538;
  const double gb_s =
      uses_flits() ? signalling_gb_s(*this) * flit_packet_bytes / flit_bytes
                   : peak_gb_s() * (1 - update_symbols / update_interval(*this) - skip_share);
  return Bandwidth{static_cast<std::uint64_t>(gb_s * 1e9)};
}

Time PcieParams::update_period() const {
  const double ns = uses_flits()
                        ? flit_bytes / signalling_gb_s(*this)
                        : update_interval(*this) * static_cast<double>(lanes) / peak_gb_s();
  return Time{static_cast<std::uint64_t>(std::llround(ns * 1e3))};
}

}  // namespace millrace
