#pragma once

#include <array>
#include <string_view>

#include "sim/result/result.hpp"

namespace millrace {

struct EnergyComponent {
  std::string_view name;   // Results use this name.
  std::string_view title;  // Sentences use this title.
  std::string_view description;
  double (*picojoules)(const Energy&);
};

// The components add up to a run's energy.
inline constexpr auto energy_components = std::to_array<EnergyComponent>({
    {"compute", "compute", "Useful MACs and vector operations.",
     [](const Energy& energy) { return energy.compute; }},
    {"l1", "L1", "Accesses to the banks of all L1s.",
     [](const Energy& energy) { return energy.l1; }},
    {"l2", "L2", "Accesses to the banks of L2 and of further on-chip memories.",
     [](const Energy& energy) { return energy.l2; }},
    {"fabric", "fabric", "Data that crossed the fabric.",
     [](const Energy& energy) { return energy.fabric; }},
    {"dram", "DRAM", "All of `dram_energy_pj`.",
     [](const Energy& energy) { return energy.dram.total(); }},
    {"pcie", "PCIe", "Bytes on the wire.", [](const Energy& energy) { return energy.pcie; }},
    {"interconnect", "links", "Bytes on the links between chips.",
     [](const Energy& energy) { return energy.interconnect; }},
    {"leakage", "leakage", "Of the cores and the on-chip memories.",
     [](const Energy& energy) { return energy.leakage; }},
});

}  // namespace millrace
