#include "sim/machine/sizing/area.hpp"

#include <algorithm>
#include <cmath>

#include "models/dram/dram_params.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/sizing/engine_probes.hpp"

namespace millrace {
namespace {

// Returns the area of logic at a node, over that at 7 nm. It follows a power law between the
// transistor densities of H100, A100, T4 and TPUv1, and continues the outer ones.
double logic_scale(double node_nm) {
  struct Chip {
    double node_nm, million_transistors_per_mm2;
  };
  constexpr std::array<Chip, 4> chips{{{4, 98.3}, {7, 65.6}, {12, 25.7}, {28, 9.1}}};
  std::size_t next = 1;
  while (next + 1 < chips.size() && chips[next].node_nm <= node_nm) ++next;
  const auto [low_nm, low_density] = chips[next - 1];
  const auto [high_nm, high_density] = chips[next];
  const double way = std::log(node_nm / low_nm) / std::log(high_nm / low_nm);
  return chips[1].million_transistors_per_mm2 / low_density *
         std::pow(low_density / high_density, way);
}

class AreaModel {
 public:
  explicit AreaModel(const AreaParams& cost)
      : cost_(cost),
        logic_(logic_scale(cost.node_nm)),
        // The bit cell shrank from 0.027 to 0.021 um2 at 5 nm, and hardly at all since.
        cells_(std::max(logic_, 0.021 / 0.027)) {}

  double memory(const SramParams& sram, Bytes cache = {}) const {
    return storage(sram.size - cache, cost_.sram_mm2_per_mib) +
           storage(cache, cost_.cache_mm2_per_mib) +
           logic_ * cost_.bank_mm2_per_byte * sram.stripe().real();
  }

  double core(const CoreParams& core) const {
    double mm2 = logic_ * cost_.core_mm2;
    for (const NamedEngine& engine : core.engines) {
      const EngineModel& model = *engine.model;
      // A multiplier grows with the square of its width, and all types share the same ones.
      const double macs = std::max(
          {macs_per_cycle(model, DataType::bf16), macs_per_cycle(model, DataType::f16),
           macs_per_cycle(model, DataType::i8) / 4, macs_per_cycle(model, DataType::f8) / 4});
      mm2 += logic_ * (cost_.mac_mm2 * macs + cost_.lane_mm2 * vector_lanes(model)) +
             storage(model.room_for_sums(), cost_.sram_mm2_per_mib);
    }
    return mm2;
  }

  double ports(std::uint64_t count, Bytes width) const {
    return logic_ * cost_.port_mm2_per_byte * (width * count).real();
  }

 private:
  double storage(Bytes size, double mm2_per_mib) const {
    return cells_ * mm2_per_mib * size.real() / (1_MiB).real();
  }

  AreaParams cost_;
  double logic_, cells_;
};

// A memory has at least the ports that its peak needs. Each router counts as one more port.
std::uint64_t fabric_ports(const Config& config) {
  const FabricParams& fabric = config.fabric;
  const auto to_carry = [&fabric](double gb_s) {
    return static_cast<std::uint64_t>(std::ceil(gb_s / fabric.port_gb_s()));
  };
  std::uint64_t ports = config.cores.size() + config.system_dma.count + (config.host_side ? 1 : 0);
  for (const SharedMemoryParams& memory : config.shared_memories) {
    const bool has_lanes = memory.mode == MemoryMode::cache && !fabric.is_network();
    ports += std::max(memory.ports, has_lanes ? to_carry(memory.sram.peak_gb_s()) : 0);
  }
  if (!fabric.is_network())
    return ports + (config.dram && !config.has_cache() ? to_carry(config.dram->peak_gb_s()) : 0);
  const std::uint64_t routers = fabric.network.columns * fabric.network.rows;
  return (ports + config.nodes.dram.size() + routers) * fabric.network_count();
}

}  // namespace

Parameters AreaParams::parameters() {
  const auto cost = [](double& value) { return param::Real{&value, 0, 1e6}; };
  return {
      {"node_nm", param::Real{&node_nm, 1, 180},
       "The process. The costs below are those at 7 nm, and all but PCIe's are scaled to it."},
      {"mac_mm2", cost(mac_mm2),
       "A 16-bit multiply-accumulate in each cycle. One of 8 bits takes a quarter."},
      {"lane_mm2", cost(lane_mm2), "A lane of a vector engine."},
      {"core_mm2", cost(core_mm2), "A core's control and its DMA engine."},
      {"sram_mm2_per_mib", cost(sram_mm2_per_mib), "A MiB of a scratchpad or an accumulator."},
      {"cache_mm2_per_mib", cost(cache_mm2_per_mib), "A MiB of cache, with its tags and queues."},
      {"bank_mm2_per_byte", cost(bank_mm2_per_byte),
       "Besides that, each byte that a memory's banks move in a cycle."},
      {"port_mm2_per_byte", cost(port_mm2_per_byte),
       "A byte of `fabric.width`, at each port and each router."},
      {"pcie_lane_mm2", cost(pcie_lane_mm2), "A lane of PCIe."},
      {"other_share", param::Real{&other_share, 0, 0.9},
       "The share of the die that is none of the modelled parts."},
  };
}

Area area_of(const Config& config) {
  const AreaParams& cost = config.area;
  const AreaModel model(cost);
  Area area;
  for (const CoreParams& core : config.cores) {
    area.compute += model.core(core);
    area.l1 += model.memory(core.l1);
  }
  for (const SharedMemoryParams& memory : config.shared_memories)
    area.l2 += model.memory(memory.sram, memory.cache_size());
  area.fabric = model.ports(fabric_ports(config), config.fabric.width);
  if (const auto& dram = config.dram) {
    area.dram = dram->interface_mm2_per_bit *
                static_cast<double>(dram->channels * dram->pseudo_channels * dram->data_bus_bits);
  }
  if (config.host_side)
    area.pcie = cost.pcie_lane_mm2 * static_cast<double>(config.host_side->pcie.lanes);
  area.other = area.total() * cost.other_share / (1 - cost.other_share);
  return area;
}

}  // namespace millrace
