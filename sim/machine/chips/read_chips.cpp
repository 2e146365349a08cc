#include "sim/machine/chips/read_chips.hpp"

#include <algorithm>
#include <cmath>

#include "models/dram/dram_params.hpp"
#include "models/pcie/packet_format.hpp"
#include "sim/io/json/json.hpp"
#include "sim/machine/read_cores.hpp"

namespace millrace {
namespace {

void take_pcie_packets(LinkParams& wires, const PcieParams& pcie) {
  wires.bandwidth = pcie.packet_rate();
  wires.payload = pcie.max_payload;
  wires.overhead = PacketFormat(pcie).write(Address{}, pcie.max_payload).wire - pcie.max_payload;
}

// An engine is bound by its data path, by its port, or by what it has in flight while a busy
// memory answers, which takes some times as long as an idle one.
double engine_gb_s_of(const DmaParams& dma, const Config& config) {
  constexpr double busy = 3;
  Bytes in_flight = dma.packet * dma.outstanding;
  if (dma.buffer != 0_B) in_flight = std::min(in_flight, dma.buffer);
  const Time latency = to_time(config.fabric.latency, config.fabric.clock) * 2 +
                       (config.dram ? config.dram->idle_read_latency() : Time{}) + 1_ns;
  return std::min({std::min(dma.width, dma.packet).real() * dma.clock.gigahertz(),
                   config.fabric.port_gb_s(), in_flight.real() / (busy * to_ns(latency))});
}

std::uint64_t channels_to_fill(const ChipLinks& links, std::size_t chips) {
  constexpr double headroom = 1.25;
  const double link_gb_s = LinkRoutes(links.wires, chips).link_rate().real() / 1e9;
  return static_cast<std::uint64_t>(
      std::min(std::ceil(headroom * link_gb_s / links.engine_gb_s), double{most_link_channels}));
}

}  // namespace

void read_chips(const Node& root, Config& config, BlockReader& reader) {
  if (const std::optional<Node> count = root.find("chips")) {
    config.chips = whole_number(*count, count->number(), 1, most_chips);
    if (config.chips > 1) reader.keep("chips", config.chips);
  }
  ChipLinks links{.dma = dma_defaults(root, config.clock)};
  if (!root.find("interconnect") && (config.chips == 1 || !config.host_side)) return;
  const Node block = block_of(root, "interconnect");
  // Cards that have no links of their own still reach each other over PCIe.
  const bool has_wires = block.find("bandwidth") || block.find("payload") || block.find("overhead");
  if (config.host_side && !has_wires) links.wires.topology = LinkTopology::pcie;

  reader.read(block, links.parameters(), {"dma"});
  reader.refine(block_of(block, "dma"), links.dma.parameters());
  if (config.chips == 1) return;

  if (links.wires.topology == LinkTopology::pcie) {
    if (!config.host_side)
      block.fail_at("topology", "this machine has no PCIe; add 'pcie' and 'host', or use 'switch'");
    take_pcie_packets(links.wires, config.host_side->pcie);
  }
  links.engine_gb_s = engine_gb_s_of(links.dma, config);
  if (links.channels == 0) links.channels = channels_to_fill(links, config.chips);
  config.links = links;
}

}  // namespace millrace
