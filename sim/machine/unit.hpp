#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/machine/config.hpp"

namespace millrace {

// A requester: a part of the machine that runs commands. `accesses` is the part of a core that
// issues its own loads and stores.
struct Unit {
  enum class Kind { core_dma, system_dma, pcie_dma, link_dma, engine, accesses };
  Kind kind = Kind::core_dma;
  std::size_t index = 0;   // This numbers the core, or the DMA engine among those of its kind.
  std::size_t engine = 0;  // This numbers the engine within its core.

  static Unit dma_of(std::size_t core) { return {Kind::core_dma, core}; }
  std::optional<std::size_t> core() const {
    return is_dma() && kind != Kind::core_dma ? std::nullopt : std::optional(index);
  }
  bool is_dma() const { return kind != Kind::engine && kind != Kind::accesses; }
  // Returns the name that `via` and results use, such as core0.dma, core0.matrix or pcie1.dma.
  std::string name(const Config& config) const;
};

// The DMA engines that send to other chips and receive from them.
std::size_t link_engine_count(const Config& config);
// Lists the cores' DMA engines, then the system's, then PCIe's, then those of the links.
std::vector<Unit> dma_units(const Config& config);
// The place of a DMA engine in that list.
std::size_t dma_index(const Config& config, Unit dma);
// Lists the DMA engines, then each core's accesses and engines.
std::vector<Unit> all_units(const Config& config);

}  // namespace millrace
