#pragma once

#include "sim/machine/unit.hpp"

namespace millrace {

// The DMA engines, then each core's accesses and engines.
inline std::vector<Unit> all_units(const Config& config) {
  std::vector<Unit> units = dma_units(config);
  for (std::size_t core = 0; core < config.cores.size(); ++core) {
    units.push_back({Unit::Kind::accesses, core});
    for (std::size_t engine = 0; engine < config.cores[core].engines.size(); ++engine) {
      units.push_back({Unit::Kind::engine, core, engine});
    }
  }
  return units;
}

}  // namespace millrace
