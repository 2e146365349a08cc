#pragma once

#include <array>
#include <string_view>

#include "models/kit/base/parameters.hpp"

namespace millrace {

struct Config;

// What each thing takes of a die at 7 nm. docs/how-it-works/hardware.md gives the source of each
// default. The cost of DRAM's interface belongs to its device.
struct AreaParams {
  double node_nm = 7;
  double mac_mm2 = 0.00067;
  double lane_mm2 = 0.02;
  double core_mm2 = 1.4;
  double sram_mm2_per_mib = 0.875;
  double cache_mm2_per_mib = 2.49;
  double bank_mm2_per_byte = 0.0002;
  double port_mm2_per_byte = 0.0053;
  double pcie_lane_mm2 = 0.33;
  double other_share = 0.05;

  Parameters parameters();
};

// The die of one chip by component, in square millimetres.
struct Area {
  double compute = 0, l1 = 0, l2 = 0, fabric = 0, dram = 0, pcie = 0, other = 0;

  double total() const { return compute + l1 + l2 + fabric + dram + pcie + other; }
};

struct AreaComponent {
  std::string_view name;
  std::string_view description;
  double Area::* mm2;
};

// The components add up to the die.
inline constexpr auto area_components = std::to_array<AreaComponent>({
    {"compute", "The engines with their accumulators, and each core's control.", &Area::compute},
    {"l1", "All L1s.", &Area::l1},
    {"l2", "L2 and further on-chip memories.", &Area::l2},
    {"fabric", "The fabric's ports, and a network's routers.", &Area::fabric},
    {"dram", "DRAM's controllers and PHYs, without the DRAM itself.", &Area::dram},
    {"pcie", "The lanes of the host link.", &Area::pcie},
    {"other", "What a config does not describe, such as clocks and test.", &Area::other},
});

Area area_of(const Config& config);

}  // namespace millrace
