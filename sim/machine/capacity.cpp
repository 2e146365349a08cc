#include "sim/machine/capacity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "models/dram/dram_params.hpp"
#include "sim/io/json/node.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

std::string doubled_to_hold(Bytes size, Bytes wanted, Bytes besides = {}) {
  while (size < wanted) size = size * 2;
  return as_setting(size + besides);
}

// Returns the key that sets this core's L1 size. An override of the size hides `cores.l1.size`.
std::string l1_size_key(const Config& config, std::size_t core) {
  const std::optional<Node> overrides = Node(config.resolved, "").at("cores").find("overrides");
  const auto sets_size = [](const Node& patch) {
    return !patch.is_null() && patch.find("l1") && patch.at("l1").find("size");
  };
  return overrides && std::ranges::any_of(overrides->members(), sets_size)
             ? fmt::format("cores.overrides.{}.l1.size", core)
             : "cores.l1.size";
}

// A mapping that splits the field of three ranks must keep the second highest address bit for them,
// so further row bits go below it. Any other mapping needs no change, and nothing is returned.
std::optional<std::string> mapping_for_more_rows(const DramParams& dram, std::uint64_t rows) {
  std::vector<std::string> mapping = dram.mapping;
  const auto low_rows = std::ranges::find_if(
      mapping, [](const std::string& field) { return field.starts_with("row:"); });
  if (dram.ranks != 3 || std::ranges::count(mapping, "rank:1") == 0 || low_rows == mapping.end()) {
    return std::nullopt;
  }
  *low_rows =
      fmt::format("row:{}", std::stoi(low_rows->substr(4)) + std::countr_zero(rows / dram.rows));
  return fmt::format(R"(["{}"])", fmt::join(mapping, R"(",")"));
}

}  // namespace

std::string as_setting(Bytes size) {
  std::string text = to_text(size);
  std::erase(text, ' ');
  return text;
}

// More rows change no timing, so the channels grow only once the rows are at their limit.
CapacitySettings settings_to_hold(const DramParams& dram, Bytes size) {
  DramParams grown = dram;
  const Parameters parameters = grown.parameters();
  const auto most = [&](const char* key) {
    return std::get<param::Count>(std::ranges::find(parameters, key, &Parameter::key)->field).max;
  };
  CapacitySettings settings;
  for (const auto& [key, count] : {std::pair("rows", &grown.rows), {"channels", &grown.channels}}) {
    while (grown.capacity() < size && *count * 2 <= most(key)) {
      settings[std::string("dram.") + key] = std::to_string(*count *= 2);
    }
  }
  if (const auto mapping = mapping_for_more_rows(dram, grown.rows))
    settings["dram.mapping"] = *mapping;
  return grown.capacity() < size ? CapacitySettings{} : settings;
}

CapacitySettings settings_to_hold(const Config& config, const MemoryInfo& memory, Bytes size) {
  if (size > MemoryMap::largest_memory || memory.kind == MemoryKind::link) return {};
  if (memory.kind == MemoryKind::dram) return settings_to_hold(*config.dram, size);
  if (memory.kind == MemoryKind::host) return {{"host.size", doubled_to_hold(memory.size, size)}};
  if (memory.kind == MemoryKind::l1) {
    return {{l1_size_key(config, memory.index), doubled_to_hold(memory.size, size)}};
  }
  const SharedMemoryParams& shared = config.shared_memories[memory.index];
  if (shared.mode == MemoryMode::cache) {
    const Bytes least = std::max(memory.size, 4_KiB);
    return {{"l2.scratchpad", doubled_to_hold(least, size)},
            {"l2.size", doubled_to_hold(least, size, shared.cache_size())}};
  }
  return {{shared.is_l2 ? "l2.size" : fmt::format("memories.{}.size", memory.name),
           doubled_to_hold(memory.size, size)}};
}

std::string offer_of(const CapacitySettings& settings) {
  std::string text = "It fits with";
  for (const auto& [key, value] : settings) {
    text += fmt::format(" --set {0}{1}={2}{0}", value.starts_with('[') ? "'" : "", key, value);
  }
  return settings.contains("dram.channels") ? text + " (which also raises the bandwidth)" : text;
}

}  // namespace millrace
