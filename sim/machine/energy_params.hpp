#pragma once

#include <array>

#include "models/core/data_type.hpp"
#include "models/kit/base/parameters.hpp"

namespace millrace {

// The energy of each kind of event. docs/how-it-works/hardware.md gives the source of each default.
// DRAM's costs belong to its device.
struct EnergyParams {
  // The index is a DataType.
  std::array<double, data_types.size()> mac_pj{0.035, 0.05, 0.4,  0.1,  0.1,  0.45,
                                               0.31,  0.72, 0.59, 1.51, 1.69, 6};
  double vector_pj = 0.38;
  // The reader sets these two by the sizes of the memories.
  double l1_pj_per_byte = 1.75;
  double l2_pj_per_byte = 3.5;
  double fabric_pj_per_byte = 0.8;
  double hop_pj_per_byte = 0.4;
  double pcie_pj_per_byte = 40;
  double interconnect_pj_per_byte = 40;
  double core_leakage_mw = 100;
  double sram_leakage_mw_per_mib = 10;

  Parameters parameters();
};

}  // namespace millrace
