#include "sim/study/explain/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "models/dram/dram_params.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/parameter_text.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words a, const Words& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// Null if it is absent or removed.
const Json* find_key(const Json& block, const std::string& key) {
  const std::size_t dot = key.find('.');
  const auto member = block.find(key.substr(0, dot));
  if (member == block.end() || member->is_null()) return nullptr;
  return dot == std::string::npos ? &*member : find_key(*member, key.substr(dot + 1));
}

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// Without a space, so that a shell needs no quotes. Nothing if it would be zero.
std::optional<std::string> times(const std::string& value, double factor) {
  const auto after = static_cast<std::uint64_t>(amount_of(value).value_or(0) * factor);
  if (after == 0) return std::nullopt;
  const UnitSystem* units = units_of(value);
  std::string text = units != nullptr ? units->format(after) : std::to_string(after);
  std::erase(text, ' ');
  return text;
}

std::string block_of_memory(const SharedMemoryParams& memory) {
  return memory.name == "l2" ? "l2" : "memories." + memory.name;
}

std::set<std::string> engine_names_in(const Config& config) {
  const Words names = config.engine_names();
  return {names.begin(), names.end()};
}

// The resolved config has the kind as its author spelt it.
std::unique_ptr<EngineModel> model_of(const std::string& kind) {
  return std::ranges::find_if(engine_kinds(),
                              [name = trimmed(kind)](const EngineKind& each) {
                                return boost::iequals(each.name, name);
                              })
      ->make();
}

bool has_ports(const Config& config, const std::string& name) {
  return std::ranges::any_of(config.cores, [&](const CoreParams& core) {
    const auto engine = std::ranges::find(core.engines, name, &NamedEngine::name);
    return engine != core.engines.end() && !engine->ports.memories.empty();
  });
}

// An engine that only an override brings has defaults that the resolved config does not spell out.
Json with_engine_defaults(Json patch, const Json& cores) {
  if (find_key(patch, "engines") == nullptr) return patch;
  for (const auto& [name, engine] : patch["engines"].items()) {
    const Json* kind = find_key(engine, "kind");
    const Json* common = find_key(cores, "engines." + name + ".kind");
    if (kind == nullptr || (common != nullptr && *common == *kind)) continue;
    const auto model = model_of(text_of(*kind));
    for (const Parameter& parameter : model->parameters()) {
      if (parameter.key != "clock" && !engine.contains(parameter.key))
        engine[parameter.key] = *value_of(parameter);
    }
  }
  return patch;
}

// The keys that make an engine of any kind larger: those that raise its peak, and `lanes`.
Words size_keys_of(const std::string& kind) {
  Words keys;
  const auto model = model_of(kind);
  for (const Parameter& parameter : model->parameters()) {
    const auto* count = std::get_if<param::Count>(&parameter.field);
    // Another kernel is another function, not a larger engine.
    if (count == nullptr || parameter.key == "kernel") continue;
    const std::uint64_t peak = model->peak_macs_per_cycle();
    *count->value *= 2;
    if (model->peak_macs_per_cycle() > peak || parameter.key == "lanes")
      keys.push_back(parameter.key);
    *count->value /= 2;
  }
  return keys;
}

}  // namespace

Resources::Resources(std::string config, Words settings, bool keeps_dram_clock)
    : name_(std::move(config)),
      settings_(std::move(settings)),
      keeps_dram_clock_(keeps_dram_clock),
      config_(load({})) {}

Config Resources::load(const Words& changes) const {
  return load_config(name_, settings_ + changes);
}

std::vector<Resources::Place> Resources::places_of(const std::string& key) const {
  std::vector<Place> places;
  const Json& root = *config_.resolved;
  const auto look = [&places](const Json& block, const std::string& prefix,
                              const std::string& inner) {
    if (const Json* value = find_key(block, inner))
      places.push_back({prefix + inner, text_of(*value)});
  };
  look(root, "", key);
  const bool is_of_every_dma = key.starts_with("dma.") && !key.starts_with("dma.system.");
  if (is_of_every_dma) {
    for (const std::string& own : {"cores." + key, "dma.system" + key.substr(3), "pcie." + key})
      look(root, "", own);
  }
  const Json* overrides = find_key(root, "cores.overrides");
  if (overrides == nullptr || !(is_of_every_dma || key.starts_with("cores."))) return places;
  for (const auto& [range, patch] : overrides->items()) {
    look(with_engine_defaults(patch, root.at("cores")), "cores.overrides." + range + ".",
         is_of_every_dma ? key : key.substr(key.find('.') + 1));
  }
  return places;
}

Words Resources::scaled(const Knob& knob, double factor) const {
  Words settings;
  for (const auto& [key, value] : places_of(knob.key)) {
    const std::optional<std::string> changed =
        knob.kind == Kind::generation
            ? std::to_string(std::stoi(value) + (factor > 1 ? 1 : -1))
            : times(value, knob.kind == Kind::delay ? 1 / factor : factor);
    if (changed) settings.push_back(key + "=" + *changed);
  }
  return settings;
}

// Sets each key wherever it stands, unless it has that value. A clock may only be inherited.
Words Resources::fixed(const std::string& block, const KeyValues& values) const {
  Words settings;
  for (const auto& [name, value] : values) {
    std::vector<Place> places = places_of(fmt::format("{}.{}", block, name));
    if (name == "clock") {
      for (const char* sibling : {".kind", ".width", ".banks"}) {
        for (const Place& place : places_of(block + sibling)) {
          const std::string key = place.key.substr(0, place.key.rfind('.')) + ".clock";
          if (std::ranges::count(places, key, &Place::key) == 0) places.push_back({key, ""});
        }
      }
    }
    for (const Place& place : places) {
      const bool is_same =
          place.value == value || (amount_of(value) && amount_of(place.value) == amount_of(value));
      if (!is_same) settings.push_back(place.key + "=" + value);
    }
  }
  return settings;
}

Words Resources::raised(const std::string& key, const std::string& least) const {
  Words settings;
  for (const Place& place : places_of(key)) {
    if (amount_of(place.value) < amount_of(least)) settings.push_back(place.key + "=" + least);
  }
  return settings;
}

WhatIf Resources::checked(WhatIf change) const {
  try {
    load(change.settings);
  } catch (const InputError& error) {
    change.refusal = error.what();
  }
  return change;
}

void Resources::add_engine_knobs(std::vector<Knob>& knobs) const {
  for (const std::string& name : engine_names_in(config_)) {
    const std::string block = "cores.engines." + name + ".";
    std::set<std::string> seen;
    for (const Place& kind : places_of(block + "kind")) {
      for (const std::string& key : size_keys_of(kind.value)) {
        if (seen.insert(key).second) knobs.push_back({SocPart::compute, block + key});
      }
    }
    knobs.push_back({SocPart::compute, block + "reload_width"});
    knobs.push_back({SocPart::compute, block + "clock", Rank::speed});
    if (has_ports(config_, name)) knobs.push_back({SocPart::fabric, block + "ports.width"});
  }
}

// A key that the machine does not have, such as a clock that is inherited, comes to no change.
std::vector<Resources::Knob> Resources::knobs() const {
  using enum SocPart;
  using enum Rank;
  std::vector<Knob> all;
  const auto add = [&all](SocPart part, const std::string& block, Rank rank, const Words& keys,
                          Kind kind = Kind::amount) {
    for (const std::string& key : keys)
      all.push_back({part, fmt::format("{}.{}", block, key), rank, kind});
  };
  const auto add_sram = [&](SocPart part, const std::string& block) {
    add(part, block, hardware, {"banks", "bank_width", "size"});
    add(part, block, speed, {"latency"}, Kind::delay);
    add(part, block, speed, {"clock"});
    add(part, block, detail, {"queue"});
  };
  add_engine_knobs(all);
  add_sram(l1, "cores.l1");
  add(fabric, "fabric", hardware, {"width"});
  for (const SharedMemoryParams& memory : config_.shared_memories) {
    add_sram(l2, block_of_memory(memory));
    add(fabric, block_of_memory(memory), hardware, {"ports"});
    if (memory.mode == MemoryMode::cache)
      add(l2, "l2", hardware, {"miss_registers", "write_buffers"});
  }
  add(fabric, "fabric", speed, {"latency"}, Kind::delay);
  add(fabric, "fabric", speed, {"clock"});
  add(fabric, "fabric", detail, {"queue"});
  add(dma, "dma", hardware, {"outstanding", "buffer", "width", "system.count"});
  add(dma, "dma", speed, {"packet", "clock"});
  add(dma, "dma", speed, {"startup"}, Kind::delay);
  add(dram, "dram", hardware, {"channels"});
  add(dram, "dram", speed, {"controller.latency"}, Kind::delay);
  add(dram, "dram", detail,
      {"ranks", "controller.read_queue", "controller.write_queue", "controller.port_queue"});
  add(pcie, "pcie", hardware, {"lanes"});
  add(pcie, "pcie", speed, {"generation"}, Kind::generation);
  add(pcie, "pcie", speed, {"latency", "read_interval", "write_interval"}, Kind::delay);
  add(pcie, "pcie", detail, {"tags", "max_payload", "max_read_request", "channels"});
  add(pcie, "pcie.credits", detail,
      {"posted_headers", "posted_data", "non_posted_headers", "completion_headers",
       "completion_data"});
  add(host, "host", speed, {"latency", "launch", "notice", "call", "call_start"}, Kind::delay);
  add(host, "host", speed, {"bandwidth"});
  add(host, "host", detail, {"queue"});
  add(compute, "cores", hardware, {"count"});
  add(compute, "cores", detail, {"queue"});
  return all;
}

std::vector<WhatIf> Resources::doubled(SocPart in_depth) const {
  std::vector<WhatIf> changes;
  for (const Knob& knob : knobs()) {
    const Words settings = scaled(knob, 2);
    if (settings.empty() || (knob.rank == Rank::detail && knob.part != in_depth)) continue;
    changes.push_back(checked({knob.part, knob.key, settings}));
  }
  return changes;
}

std::vector<WhatIf> Resources::halved() const {
  std::vector<WhatIf> changes;
  for (const Knob& knob : knobs()) {
    const Words settings = scaled(knob, 0.5);
    if (!settings.empty() && knob.rank == Rank::hardware)
      changes.push_back(checked({knob.part, knob.key, settings}));
  }
  return changes;
}

// A config that gives DRAM's `clock` takes no `tck` beside it, and the resolved one does not tell.
WhatIf Resources::with_dram_period(const WhatIf& change) const {
  WhatIf plain = checked(change);
  if (plain.refusal.empty()) return plain;
  const WhatIf other =
      checked({change.part, change.resource, change.settings + Words{"dram.clock=null"}});
  return other.refusal.empty() ? other : plain;
}

// Timings count cycles, so the shortest period shrinks them all.
WhatIf Resources::ideal_dram() const {
  const Words settings =
      fixed("dram", keeps_dram_clock_ ? ideal_values::dram_timings : KeyValues{{"tck", "10ps"}}) +
      fixed("dram", ideal_values::dram);
  const std::uint64_t channels =
      std::min<std::uint64_t>(1024, config_.dram->channels * (keeps_dram_clock_ ? 64 : 4));
  const WhatIf wider = with_dram_period(
      {SocPart::dram, "dram", fixed("dram", {{"channels", std::to_string(channels)}}) + settings});
  return wider.refusal.empty() ? wider : with_dram_period({SocPart::dram, "dram", settings});
}

std::vector<WhatIf> Resources::ideal() const {
  std::vector<WhatIf> changes;
  const auto add = [&](SocPart part, const std::string& resource, const Words& settings) {
    const bool is_new = std::ranges::count(changes, settings, &WhatIf::settings) == 0;
    if (!settings.empty() && is_new) changes.push_back(checked({part, resource, settings}));
  };
  Words engines;
  Words ports;
  for (const std::string& name : engine_names_in(config_)) {
    engines = engines + fixed("cores.engines." + name, ideal_values::engine);
    if (has_ports(config_, name))
      ports = ports + fixed("cores.engines." + name, ideal_values::engine_ports);
  }
  add(SocPart::compute, "cores.engines", engines + fixed("cores", ideal_values::core));
  add(SocPart::l1, "cores.l1", fixed("cores.l1", ideal_values::sram));
  for (const SharedMemoryParams& memory : config_.shared_memories) {
    const std::string block = block_of_memory(memory);
    add(SocPart::l2, block,
        fixed(block, ideal_values::sram) +
            (memory.mode == MemoryMode::cache ? fixed(block, ideal_values::cache) : Words{}));
  }
  add(SocPart::fabric, "fabric", fixed("fabric", ideal_values::fabric) + ports);
  // More is not always faster here: every block takes in a whole packet before it passes it on, and
  // transfers that share the link delay the one that is needed first.
  for (const char* packet : {"4KiB", "64KiB"})
    add(SocPart::dma, "dma", fixed("dma", ideal_values::dma) + raised("dma.packet", packet));
  if (config_.dram) changes.push_back(ideal_dram());
  for (const char* channels : {"2", "64"}) {
    add(SocPart::pcie, "pcie",
        fixed("pcie", ideal_values::pcie) + raised("pcie.channels", channels));
  }
  add(SocPart::host, "host", fixed("host", ideal_values::host));
  return changes;
}

}  // namespace millrace
