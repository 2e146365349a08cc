#include "sim/machine/unit.hpp"

#include <fmt/core.h>

namespace millrace {

std::string Unit::name(const Config& config) const {
  if (kind == Kind::pcie_dma) return index == 0 ? "pcie.dma" : fmt::format("pcie{}.dma", index);
  if (kind == Kind::link_dma)
    return fmt::format("{}{}.dma", index % 2 == 0 ? "send" : "receive", index / 2);
  if (kind == Kind::system_dma) return fmt::format("system{}.dma", index);
  if (kind == Kind::accesses) return fmt::format("core{}.accesses", index);
  return fmt::format("core{}.{}", index,
                     kind == Kind::engine ? config.cores[index].engines[engine].name : "dma");
}

std::size_t link_engine_count(const Config& config) {
  if (!config.links) return 0;
  return link_engine(*config.links, LinkRoutes(config.links->wires, config.chips).links(), 0,
                     false);
}

std::vector<Unit> dma_units(const Config& config) {
  std::vector<Unit> units;
  for (std::size_t i = 0; i < config.cores.size(); ++i) units.push_back(Unit::dma_of(i));
  for (std::size_t i = 0; i < config.system_dma.count; ++i) {
    units.push_back({Unit::Kind::system_dma, i});
  }
  for (std::size_t i = 0; config.host_side && i < config.host_side->pcie.channels; ++i) {
    units.push_back({Unit::Kind::pcie_dma, i});
  }
  for (std::size_t i = 0; i < link_engine_count(config); ++i)
    units.push_back({Unit::Kind::link_dma, i});
  return units;
}

std::size_t dma_index(const Config& config, Unit dma) {
  if (dma.kind == Unit::Kind::core_dma) return dma.index;
  std::size_t before = config.cores.size();
  if (dma.kind != Unit::Kind::system_dma) before += config.system_dma.count;
  if (dma.kind == Unit::Kind::link_dma && config.host_side)
    before += config.host_side->pcie.channels;
  return before + dma.index;
}

std::vector<Unit> all_units(const Config& config) {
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
