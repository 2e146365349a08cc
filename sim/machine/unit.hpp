#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/machine/config.hpp"

namespace millrace {

// Something that runs commands.
struct Unit {
  enum class Kind { core_dma, system_dma, pcie_dma, engine, accesses };
  Kind kind = Kind::core_dma;
  std::size_t index = 0;  // of the core, or among the system's or PCIe's DMA engines
  std::size_t engine = 0;

  static Unit dma_of(std::size_t core) { return {Kind::core_dma, core}; }
  std::optional<std::size_t> core() const {
    return kind == Kind::system_dma || kind == Kind::pcie_dma ? std::nullopt : std::optional(index);
  }
  // As `via` and results give it: core0.dma, core0.matrix, system0.dma, pcie.dma, pcie1.dma.
  std::string name(const Config& config) const;
};

// The cores' first, then the system's, then PCIe's.
std::vector<Unit> dma_units(const Config& config);

}  // namespace millrace
