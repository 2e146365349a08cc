#include "sim/study/explain/knobs.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "models/dram/dram_params.hpp"
#include "sim/machine/parameter_text.hpp"
#include "sim/study/explain/key_places.hpp"

namespace millrace {
namespace {

bool is_scalable(const Knob& knob) {
  return knob.role.scaling != KeyScaling::none;
}

bool has_ideal(const Knob& knob) {
  return !std::holds_alternative<ideal::AsGiven>(knob.role.ideal);
}

// Hardware is tried first, then speeds and delays, and then the details.
int rank_of(KeyScaling scaling) {
  return scaling == KeyScaling::hardware ? 0 : scaling == KeyScaling::detail ? 2 : 1;
}

class KnobGatherer {
 public:
  // The parameters stand in `block`, and are made ideal with the rest of `resource`.
  void add(SocPart part, const std::string& resource, const std::string& block,
           const Parameters& parameters);
  void add(SocPart part, const std::string& block, const Parameters& parameters) {
    add(part, block, block, parameters);
  }
  MachineKnobs finish() &&;

 private:
  MachineKnobs found_;
  // These have an ideal, and belong to another part than their block.
  std::vector<Knob> of_other_parts_;
};

void KnobGatherer::add(SocPart part, const std::string& resource, const std::string& block,
                       const Parameters& parameters) {
  std::vector<Knob> knobs;
  for (const Parameter& parameter : parameters) {
    const KeyRole role = parameter.role.value_or(no_role);
    auto [least, most] = range_of(parameter);
    Knob knob{role.part.empty() ? part : part_named(role.part),
              block,
              parameter.key,
              role,
              std::holds_alternative<param::Frequency>(parameter.field),
              std::move(least),
              std::move(most)};
    // Engines of several kinds can share a name, and so their keys.
    const bool is_new = std::ranges::count(knobs, knob.name, &Knob::name) == 0;
    if (is_new && (is_scalable(knob) || has_ideal(knob))) knobs.push_back(std::move(knob));
  }

  std::vector<Knob> scalable;
  std::ranges::copy_if(knobs, std::back_inserter(scalable), is_scalable);
  std::ranges::stable_sort(scalable, {}, [part](const Knob& knob) {
    return std::tuple(knob.part != part, rank_of(knob.role.scaling), knob.role.scaling_order);
  });
  std::ranges::move(scalable, std::back_inserter(found_.scalable));

  std::ranges::stable_sort(knobs, {}, [](const Knob& knob) {
    return std::pair(std::holds_alternative<ideal::AtLeast>(knob.role.ideal),
                     knob.role.ideal_order);
  });
  auto own = std::ranges::find(found_.resources, resource, &Resource::name);
  if (own == found_.resources.end()) own = found_.resources.insert(own, {part, resource});
  for (const Knob& knob : knobs) {
    if (has_ideal(knob)) (knob.part == part ? own->knobs : of_other_parts_).push_back(knob);
  }
}

MachineKnobs KnobGatherer::finish() && {
  std::ranges::stable_sort(found_.resources, {}, &Resource::part);
  for (Resource& resource : found_.resources) {
    std::ranges::copy_if(of_other_parts_, std::back_inserter(resource.knobs),
                         [&resource](const Knob& knob) { return knob.part == resource.part; });
  }
  return std::move(found_);
}

bool has_ports(const Config& config, const std::string& name) {
  return std::ranges::any_of(config.cores, [&](const CoreParams& core) {
    const auto engine = std::ranges::find(core.engines, name, &NamedEngine::name);
    return engine != core.engines.end() && !engine->ports.memories.empty();
  });
}

void add_engines(KnobGatherer& gatherer, const Config& config) {
  const std::vector<std::string> names = config.engine_names();
  for (const std::string& name : std::set(names.begin(), names.end())) {
    const std::string block = "cores.engines." + name;
    std::vector<std::unique_ptr<EngineModel>> models;
    Parameters parameters;
    const auto append = [&parameters](Parameters more) {
      std::ranges::move(more, std::back_inserter(parameters));
    };
    for (const KeyPlace& kind : places_of(config, block + ".kind"))
      append(models.emplace_back(engine_of_kind(kind.value))->parameters());
    EngineRules rules;
    EnginePorts ports;
    append(rules.parameters());
    if (has_ports(config, name)) append(ports.parameters());
    gatherer.add(SocPart::compute, "cores.engines", block, parameters);
  }
}

// The memories are tried between the fabric's hardware and its other keys.
void add_fabric_and_memories(KnobGatherer& gatherer, const Config& config) {
  FabricParams fabric;
  Parameters hardware;
  Parameters others;
  Parameters all = fabric.parameters();
  if (config.fabric.is_network())
    std::ranges::move(fabric.network.parameters(), std::back_inserter(all));
  for (const Parameter& parameter : all) {
    const bool is_hardware = parameter.role.value_or(no_role).scaling == KeyScaling::hardware;
    (is_hardware ? hardware : others).push_back(parameter);
  }
  gatherer.add(SocPart::fabric, "fabric", hardware);
  for (SharedMemoryParams memory : config.shared_memories) {
    const std::string block = memory.is_l2 ? "l2" : "memories." + memory.name;
    gatherer.add(SocPart::l2, block, memory.parameters());
    if (memory.mode == MemoryMode::cache)
      gatherer.add(SocPart::l2, block, memory.cache_parameters());
  }
  gatherer.add(SocPart::fabric, "fabric", others);
}

// Over PCIe, the block `pcie` sets the rate and the packets.
void add_links(KnobGatherer& gatherer, ChipLinks links) {
  Parameters parameters = links.parameters();
  if (links.wires.topology == LinkTopology::pcie) {
    std::erase_if(parameters, [](const Parameter& parameter) {
      return parameter.key == "bandwidth" || parameter.key == "overhead";
    });
  }
  gatherer.add(SocPart::interconnect, "interconnect", parameters);
}

}  // namespace

MachineKnobs knobs_of(const Config& config) {
  KnobGatherer gatherer;
  CoreParams core;
  add_engines(gatherer, config);
  gatherer.add(SocPart::l1, "cores.l1", core.l1.parameters());
  add_fabric_and_memories(gatherer, config);

  SystemDmaParams system;
  Parameters of_dma = system.dma.parameters();
  nest(of_dma, "system", system.parameters());
  gatherer.add(SocPart::dma, "dma", of_dma);
  if (config.dram) gatherer.add(SocPart::dram, "dram", DramParams{}.parameters());
  if (config.host_side) {
    gatherer.add(SocPart::pcie, "pcie", PcieParams{}.parameters());
    gatherer.add(SocPart::host, "host", HostParams{}.parameters());
  }

  if (config.links) add_links(gatherer, *config.links);
  std::uint64_t count = 1;
  Parameters of_cores = core.parameters();
  of_cores.insert(of_cores.begin(), core_count_parameter(count));
  gatherer.add(SocPart::compute, "cores.engines", "cores", of_cores);
  return std::move(gatherer).finish();
}

}  // namespace millrace
