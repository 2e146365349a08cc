#include "sim/machine/reference.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/parameter_text.hpp"

namespace millrace {
namespace {

std::string default_of(const Parameter& parameter, std::string_view block) {
  if (parameter.key == "clock" && block != "`cores`") return "the cores'";
  const bool is_sram = block == "`cores.l1`" || block.starts_with("`l2`");
  if ((is_sram && parameter.key == "latency") || parameter.key == "l1_pj_per_byte" ||
      parameter.key == "l2_pj_per_byte") {
    return "[by size](../how-it-works/hardware.md#costs-that-follow-size)";
  }
  if (!has_allowed_value(parameter)) return block == "`dram`" ? "the device's" : "required";
  const JsonPtr value = value_of(parameter);
  return argument_text(*value);
}

std::string section_text(const KeySection& section) {
  const auto& [block, parameters, note] = section;
  std::string text = fmt::format("\n## {}\n\n{}{}", block, note, note.empty() ? "" : "\n\n");
  text += "| Key | Default | Allowed | Meaning |\n|---|---|---|---|\n";
  for (const Parameter& parameter : parameters) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", parameter.key, default_of(parameter, block),
                        allowed_values(parameter), parameter.description);
  }
  return text;
}

}  // namespace

void visit_key_sections(const std::function<void(const KeySection&)>& visit) {
  std::uint64_t count = 1;
  CoreParams core;
  Parameters core_parameters = core.parameters();
  core_parameters.insert(core_parameters.begin(), core_count_parameter(count));
  visit({"`cores`", core_parameters});
  visit({"`cores.l1`", core.l1.parameters()});
  for (const EngineKind& kind : engine_kinds()) {
    visit({fmt::format("`cores.engines.NAME` of `kind` {}", kind.name), kind.make()->parameters()});
  }
  EngineRules rules;
  EnginePorts ports;
  Parameters of_any_kind = rules.parameters();
  std::ranges::move(ports.parameters(), std::back_inserter(of_any_kind));
  visit({"`cores.engines.NAME` of any kind", of_any_kind});
  visit({"`l2` and `memories.NAME`", SharedMemoryParams{}.parameters()});
  visit({"`l2` as a cache", SharedMemoryParams{}.cache_parameters(),
         "These keys of `l2` count when its `mode` is `cache`."});
  visit({"`fabric`", FabricParams{}.parameters()});
  visit({"`fabric` as a network", NetworkParams{}.parameters(),
         "These keys of `fabric` count unless its `kind` is `crossbar`. So does `nodes`, which "
         "[places the endpoints](../how-it-works/network.md#placement)."});
  visit({"`dma`", DmaParams{}.parameters(),
         "`cores.dma`, `dma.system`, `pcie.dma` and `interconnect.dma` take the same keys, and "
         "override these."});
  visit({"`dma.system`", SystemDmaParams{}.parameters()});
  visit({"`dram`", DramParams{}.parameters(),
         "`device` names a shipped device or a file, whose values replace these defaults. "
         "`clock` may stand for `tck`, which is then its period rounded up to a picosecond."});
  visit({"`pcie`", PcieParams{}.parameters()});
  visit({"`host`", HostParams{}.parameters()});
  visit({"`interconnect`", ChipLinks{}.parameters(),
         "It counts if `chips`, a top-level key from 1 to 64, is above 1. Without this block, "
         "[several chips](../how-it-works/several-chips.md) are joined by `pcie`."});
  visit({"`energy`", EnergyParams{}.parameters(),
         "[Energy](../how-it-works/hardware.md#energy) gives the source of each default."});
  visit({"`area`", AreaParams{}.parameters(),
         "[Area](../how-it-works/hardware.md#area) gives the source of each default."});
  visit({"`pool`", PoolParams{}.parameters()});
  visit({"`simulation`", SimulationParams{}.parameters()});
  visit({"`compile`", CompileParams{}.parameters(),
         "`compile.ops.NAME` takes the keys above `window`, for the "
         "operations of that name; `*` matches anything."});
}

std::string key_reference() {
  std::string text = "# Config keys\n\nThis page is the output of `millrace list --keys`.\n";
  visit_key_sections([&text](const KeySection& section) { text += section_text(section); });
  return text;
}

}  // namespace millrace
