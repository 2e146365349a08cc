#pragma once

#include <algorithm>
#include <stdexcept>

#include "models/core/core_causes.hpp"
#include "models/dma/dma_causes.hpp"
#include "models/dram/dram_causes.hpp"
#include "models/fabric/fabric_causes.hpp"
#include "models/host/host_causes.hpp"
#include "models/link/link_causes.hpp"
#include "models/pcie/pcie_causes.hpp"
#include "models/sram/sram_causes.hpp"

// The parts of a machine among which a result divides its critical path.
namespace millrace {

enum class SocPart : std::uint8_t { compute, l1, l2, fabric, dma, dram, pcie, host, interconnect };

struct PartInfo {
  SocPart part;
  std::string_view name;   // Results use this name.
  std::string_view title;  // Sentences use this title.
  std::string_view description;
};

// The order is that of SocPart.
inline constexpr auto all_parts = std::to_array<PartInfo>({
    {SocPart::compute, "compute", "compute", "Engines, and the issue of a core's own accesses."},
    {SocPart::l1, "l1", "L1", "The cores' private memories."},
    {SocPart::l2, "l2", "L2", "L2, as a scratchpad or a cache, and further on-chip memories."},
    {SocPart::fabric, "fabric", "the fabric", "The crossbars, or the network on chip."},
    {SocPart::dma, "dma", "DMA", "All DMA engines, those of PCIe included."},
    {SocPart::dram, "dram", "DRAM", "The controller and its channels."},
    {SocPart::pcie, "pcie", "PCIe", "The link."},
    {SocPart::host, "host", "the host", "Host memory, and the host's launches and notices."},
    {SocPart::interconnect, "interconnect", "the interconnect", "The links between chips."},
});
inline constexpr std::size_t part_count = all_parts.size();

constexpr const PartInfo& info(SocPart part) {
  return all_parts[static_cast<std::size_t>(part)];
}
static_assert(std::ranges::all_of(all_parts,
                                  [](const PartInfo& each) { return &info(each.part) == &each; }));

constexpr SocPart part_named(std::string_view name) {
  for (const PartInfo& each : all_parts) {
    if (each.name == name) return each.part;
  }
  throw std::logic_error("a declaration names a part that is not among all_parts");
}

struct CauseInfo {
  Cause cause;
  SocPart part;
  std::string_view name;
  std::string_view phrase;
  std::string_view description;
};

template <std::size_t... counts>
consteval auto gather_causes(const std::array<CauseDeclaration, counts>&... blocks) {
  std::array<CauseInfo, (counts + ...)> causes{};
  std::size_t next = 0;
  const auto add = [&](const auto& block) {
    for (const CauseDeclaration& each : block)
      causes[next++] = {each, part_named(each.part), each.name, each.phrase, each.description};
  };
  (add(blocks), ...);
  return causes;
}

// Results list the causes in this order.
inline constexpr auto all_causes =
    gather_causes(cause::of_core, cause::of_workload, cause::of_sram, cause::of_fabric,
                  cause::of_dma, cause::of_dram, cause::of_pcie, cause::of_host, cause::of_links);

// This is indexed by Cause. An unused slot has an empty name.
inline constexpr auto causes_by_slot = [] {
  std::array<CauseInfo, cause_slots> slots{};
  for (const CauseInfo& each : all_causes) {
    const auto slot = static_cast<std::size_t>(each.cause);
    if (slot >= cause_slots) throw std::logic_error("a cause needs more cause_slots");
    if (!slots[slot].name.empty()) throw std::logic_error("two causes have the same slot");
    slots[slot] = each;
  }
  return slots;
}();

constexpr const CauseInfo& info(Cause cause) {
  return causes_by_slot[static_cast<std::size_t>(cause)];
}

}  // namespace millrace
