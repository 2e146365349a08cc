#include "sim/machine/read_cores.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/io/files/text_file.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/layers.hpp"
#include "sim/machine/sizing/sram_costs.hpp"

namespace millrace {
namespace {

void check_rules(const Node& block, EngineRules& rules) {
  match_names(block, "accepts.ops", "operation", rules.ops, operation_names());
  std::vector<std::string> steps;
  for (const VectorFunction& function : vector_functions) {
    if (function.form < VectorForm::rowwise) steps.emplace_back(function.name);
  }
  match_names(block, "accepts.steps", "elementwise step", rules.steps, steps);
  const auto is_side = [](std::string_view text) {
    return !text.empty() && text[0] != '0' &&
           text.find_first_not_of("0123456789") == std::string::npos;
  };
  for (const std::string_view kernel : rules.kernels) {
    const std::size_t by = kernel.find('x');
    if (by == std::string::npos || !is_side(kernel.substr(0, by)) ||
        !is_side(kernel.substr(by + 1))) {
      block.fail_at("accepts.kernels",
                    fmt::format("got '{}'; expected height and width, as in 3x3", kernel));
    }
  }
}

void check_ports(const Node& root, const Node& block, EnginePorts& ports) {
  std::vector<std::string> names;
  if (root.find("l2")) names.emplace_back("l2");
  for (const Node& memory : named_blocks(root, "memories")) names.push_back(memory.key());
  match_names(block, "ports.memories", "on-chip memory", ports.memories, names);
  for (const std::string& name : ports.memories) {
    if (std::ranges::count(ports.memories, name) > 1) {
      block.fail_at("ports.memories",
                    fmt::format("'{}' comes twice; for a faster port, raise ports.width", name));
    }
  }
}

NamedEngine read_engine(const Node& root, const Node& block, Clock clock, BlockReader& reader) {
  check_block_name(block, {"dma", "accesses"});
  Keys names;
  for (const EngineKind& kind : engine_kinds()) names.push_back(kind.name);
  const Node kind = block.at("kind");
  std::unique_ptr<EngineModel> model = engine_kinds()[kind.choice("engine kind", names)].make();
  model->clock = clock;
  reader.keep(kind);
  EngineRules rules;
  EnginePorts ports;
  Parameters parameters = model->parameters();
  std::ranges::move(rules.parameters(), std::back_inserter(parameters));
  std::ranges::move(ports.parameters(), std::back_inserter(parameters));
  reader.read(block, parameters, {"kind"});
  check(block, *model);
  check_rules(block, rules);
  check_ports(root, block, ports);
  return {block.key(), std::move(model), std::move(rules), std::move(ports)};
}

CoreParams read_core(const Node& root, const Node& block, BlockReader& reader,
                     std::uint64_t& count) {
  CoreParams core;
  Parameters own = core.parameters();
  own.insert(own.begin(), core_count_parameter(count));
  reader.read(block, own, {"l1", "dma", "engines", "overrides"});
  check(block, core);
  core.l1.clock = core.clock;
  reader.read_sram(block_of(block, "l1"), core.l1.parameters(), core.l1);
  core.dma = dma_defaults(root, core.clock);
  reader.refine(block_of(block, "dma"), core.dma.parameters());
  for (const Node& engine : named_blocks(block, "engines")) {
    core.engines.push_back(read_engine(root, engine, core.clock, reader));
  }
  return core;
}

// Reads the key of an override, such as "3", "0-1" or "0,4-7", into a flag for each core.
std::vector<bool> cores_named_by(const Node& patch, std::size_t count) {
  std::string key = trimmed(patch.key());
  std::erase(key, ' ');
  std::vector<bool> named(count);
  const char* const end = key.data() + key.size();
  const char* at = key.data();
  const auto number = [&] {
    std::size_t core = 0;
    const auto [next, error] = std::from_chars(at, end, core);
    if (error != std::errc{} || core >= count) {
      patch.fail(fmt::format("expected cores from 0 to {}, written as 3, 0-1 or 0,4-7", count - 1));
    }
    at = next;
    return core;
  };
  const auto skip = [&](char mark) {
    const bool is_next = at != end && *at == mark;
    if (is_next) ++at;
    return is_next;
  };
  do {
    const std::size_t first = number();
    const std::size_t last = skip('-') ? number() : first;
    if (last < first) patch.fail("the range runs backwards");
    for (std::size_t core = first; core <= last; ++core) named[core] = true;
  } while (skip(','));
  if (at != end) patch.fail("expected cores written as 3, 0-1 or 0,4-7");
  return named;
}

void apply_overrides(const Node& root, const Node& block, const Node& overrides,
                     std::vector<CoreParams>& cores) {
  const std::vector<Node> patches = overrides.members();
  std::vector<std::vector<std::size_t>> patches_of(cores.size());
  for (std::size_t patch = 0; patch < patches.size(); ++patch) {
    if (patches[patch].is_null()) continue;
    for (const char* key : {"count", "overrides"}) {
      if (patches[patch].find(key)) patches[patch].fail_at(key, "this key belongs in 'cores'");
    }
    const std::vector<bool> named = cores_named_by(patches[patch], cores.size());
    for (std::size_t core = 0; core < cores.size(); ++core) {
      if (named[core]) patches_of[core].push_back(patch);
    }
  }

  std::map<std::vector<std::size_t>, CoreParams> variants{{{}, cores.front()}};
  for (std::size_t core = 0; core < cores.size(); ++core) {
    const auto [variant, is_new] = variants.try_emplace(patches_of[core]);
    if (is_new) {
      Node merged = block;
      // The core is read after each patch, so a bad value is reported at its own patch.
      for (const std::size_t patch : patches_of[core]) {
        merged = patched(merged, patches[patch]);
        BlockReader unrecorded;
        std::uint64_t count = cores.size();
        variant->second = read_core(root, merged, unrecorded, count);
      }
    }
    cores[core] = variant->second;
  }
}

}  // namespace

std::vector<CoreParams> read_cores(const Node& root, BlockReader& reader, Clock& clock) {
  const Node block = root.at("cores");
  std::uint64_t count = 1;
  const CoreParams common = read_core(root, block, reader, count);
  std::vector<CoreParams> cores(count, common);
  clock = common.clock;
  if (const std::optional<Node> overrides = block.find("overrides")) {
    apply_overrides(root, block, *overrides, cores);
    reader.keep(*overrides);
    // A recorded latency would also hold for the L1s that have one of their own size.
    const auto has_own_latency = [&common](const CoreParams& core) {
      return core.l1.latency != common.l1.latency &&
             core.l1.latency == Delay{usual_sram_latency(core.l1.size, core.l1.clock)};
    };
    if (!block_of(block, "l1").find("latency") && std::ranges::any_of(cores, has_own_latency))
      reader.keep("cores.l1.latency", nullptr);
  }
  return cores;
}

std::vector<std::string> operation_names() {
  std::vector<std::string> names{"conv", "grouped_conv", "depthwise_conv", "matmul"};
  for (const VectorFunction& function : vector_functions) names.emplace_back(function.name);
  return names;
}

DmaParams dma_defaults(const Node& root, Clock clock) {
  DmaParams dma{.clock = clock};
  apply(block_of(root, "dma"), dma.parameters(), {"system"});
  return dma;
}

void check_block_name(const Node& block, const Keys& reserved) {
  const std::string& name = block.key();
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  };
  if (name.empty() || !std::ranges::all_of(name, is_plain) ||
      std::ranges::count(reserved, name) != 0) {
    block.fail(fmt::format("'{}' cannot be a name; use letters, digits, _ and -, and none of: {}",
                           name, fmt::join(reserved, ", ")));
  }
}

}  // namespace millrace
