#include "models/pcie/pcie_params.hpp"

#include <array>
#include <cmath>

// The rates and overheads are those of pcie-bench's model (Neugebauer et al., SIGCOMM 2018).

namespace millrace {
namespace {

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

}  // namespace

Parameters PcieParams::parameters() {
  return {
      {"generation", param::Count{&generation, 1, 6},
       "Sets the lane rate and the encoding. Generation 6 is refused: flit mode is not modelled."},
      {"lanes", param::Count{&lanes, 1, 16, true}, "Link width."},
      {"max_payload", param::Size{&max_payload, 128_B, 4_KiB, true},
       "The most data in one write or completion packet."},
      {"max_read_request", param::Size{&max_read_request, 128_B, 4_KiB, true},
       "The most that one read request asks for."},
      {"tags", param::Count{&tags, 1, 16384}, "Read requests in flight."},
  };
}

void PcieParams::check() const {
  if (generation == 6) {
    throw ParameterError("generation", "6 needs flit mode, which is not modelled; use 1 to 5");
  }
}

double PcieParams::peak_gb_s() const {
  constexpr std::array gigatransfers{2.5, 5.0, 8.0, 16.0, 32.0};
  const double encoding = generation <= 2 ? 8.0 / 10 : 128.0 / 130;
  return gigatransfers.at(generation - 1) * encoding * static_cast<double>(lanes) / 8;
}

Bandwidth PcieParams::packet_rate() const {
  constexpr double update_symbols = 16;
  constexpr double skip_share = 4.0 / 1538;
  const double left = 1 - update_symbols / update_interval(*this) - skip_share;
  return Bandwidth{static_cast<std::uint64_t>(peak_gb_s() * 1e9 * left)};
}

}  // namespace millrace
