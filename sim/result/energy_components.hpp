#pragma once

#include <string_view>
#include <vector>

#include "sim/result/result.hpp"

namespace millrace {

struct EnergyComponent {
  std::string_view name, title;
  double pj;
  std::string_view description;
};

inline std::vector<EnergyComponent> components_of(const Energy& energy) {
  return {
      {"compute", "compute", energy.compute, "Useful MACs and vector operations."},
      {"l1", "L1", energy.l1, "Accesses to the banks of all L1s."},
      {"l2", "L2", energy.l2, "Accesses to the banks of L2 and of further on-chip memories."},
      {"fabric", "fabric", energy.fabric, "Data that crossed the fabric."},
      {"dram", "DRAM", energy.dram.total(), "All of `dram_energy_pj`."},
      {"pcie", "PCIe", energy.pcie, "Bytes on the wire."},
      {"leakage", "leakage", energy.leakage, "Of the cores and the on-chip memories."},
  };
}

inline std::vector<EnergyComponent> components_of(const Energy::Dram& dram) {
  return {
      {"activate", "", dram.activate, "Opening rows, and closing them."},
      {"read", "", dram.read, "Read bursts."},
      {"write", "", dram.write, "Write bursts."},
      {"refresh", "", dram.refresh, "Refresh commands."},
      {"background", "", dram.background, "Standing by, for the whole run."},
  };
}

}  // namespace millrace
