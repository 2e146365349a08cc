#include "models/dram/dram_params.hpp"
#include "sim/cli/schema/documents.hpp"
#include "sim/cli/schema/parameter_fields.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/config.hpp"

// A block that refines another shows no defaults, since it inherits its values.
namespace millrace::schema {
namespace {

constexpr ParameterUse refining{.has_defaults = false};

template <class Params>
Fields keys_of(ParameterUse use = {}) {
  return fields_of(Params{}.parameters(), use);
}

Field own_dma(const char* whose) {
  return {"dma", object_of(keys_of<DmaParams>(refining)),
          std::string("What differs from the top-level `dma` in ") + whose + "."};
}

Json named_blocks(const Json& block) {
  Json blocks = map_of(or_null(block));
  blocks["propertyNames"] = text_matching("[A-Za-z0-9_-]+");
  return blocks;
}

Json engine() {
  std::vector<Json> kinds;
  for (const EngineKind& kind : engine_kinds()) {
    kinds.push_back(object_of(
        Fields{{"kind", named({kind.name}), "The model that times it, and so its other keys."}} +
        fields_of(kind.make()->parameters()) + keys_of<EngineRules>() + keys_of<EnginePorts>()));
  }
  return any_of(kinds);
}

Fields core_fields(ParameterUse use) {
  return keys_of<CoreParams>(use) +
         Fields{{"l1", object_of(keys_of<SramParams>(use)), "The core's own memory."},
                own_dma("the core's DMA engine"),
                {"engines", named_blocks(defined("engine")),
                 "By name. An operation goes to the first that accepts it."}};
}

Json cores() {
  std::uint64_t count = 1;
  Json overrides = map_of(or_null(object_of(core_fields(refining))));
  overrides["propertyNames"] = text_matching("[0-9][-,0-9 ]*");
  return object_of(fields_of({core_count_parameter(count)}) + core_fields({}) +
                   Fields{{"overrides", overrides,
                           "What differs on some cores, which are written as 3, 0-1 or 0,4-7."}});
}

Json l2() {
  return object_of(keys_of<SharedMemoryParams>() +
                   fields_of(SharedMemoryParams{}.cache_parameters()));
}

Json fabric() {
  Json place = list_of(whole_number(0));
  place.update({{"minItems", 2}, {"maxItems", 2}});
  const Json places = list_of(place);
  const Json nodes = object_of(
      {{"cores", places, "Of each core."},
       {"dram", places, "Of each DRAM controller."},
       {"l2", places, "Of each slice of L2."},
       {"memories", map_of(or_null(places)), "Of each slice of further memories, by name."},
       {"dma", places, "Of each system DMA engine."},
       {"pcie", places, "Of the PCIe block."},
       {"interconnect", places, "Of each channel of each link to other chips."}});
  return object_of(
      keys_of<FabricParams>() + keys_of<NetworkParams>() +
      Fields{{"nodes", nodes, "Lists of [x, y] on a network. What is left out is spread evenly."}});
}

Json dma() {
  return object_of(
      keys_of<DmaParams>() +
      Fields{{"system", object_of(keys_of<SystemDmaParams>() + keys_of<DmaParams>(refining)),
              "The DMA engines on the fabric."}});
}

Json dram() {
  return object_of(Fields{{"device", name_or_path(device_catalog),
                           "A shipped device or a file, which gives the other keys' defaults."},
                          {"clock", quantity(frequency_units), "Stands for `tck`."}} +
                   keys_of<DramParams>(refining));
}

// An operation's name may be split at its dots into nested objects.
Json choices_by_name() {
  Json choices = or_null(object_of(keys_of<Choices>(refining)));
  choices["additionalProperties"] = defined("choices");
  return choices;
}

Json compile() {
  return object_of(keys_of<CompileParams>() +
                   Fields{{"ops", map_of(defined("choices")),
                           "Choices for the operations of a name; `*` matches anything."}});
}

}  // namespace

Json config() {
  Json schema = object_of(
      head_fields() +
      Fields{
          {"extends", name_or_path(config_catalog),
           "A preset, or a path from this file, that this one is laid over. `null` removes a "
           "block of it, or returns a key to its default."},
          {"chips", whole_number(1, most_chips),
           "Chips, each of which is what the rest describes."},
          {"interconnect",
           object_of(keys_of<ChipLinks>() + Fields{own_dma("the links' DMA engines")}),
           "The links between several chips."},
          {"cores", cores(), "The cores."},
          {"l2", l2(), "The shared on-chip memory: a scratchpad, or a cache in front of DRAM."},
          {"memories", named_blocks(object_of(keys_of<SharedMemoryParams>())),
           "Further on-chip scratchpads, by name."},
          {"fabric", fabric(), "The crossbar, or the network on chip."},
          {"dma", dma(), "Defaults for every DMA engine."},
          {"dram", dram(), "The device's DRAM and its controller."},
          {"pcie", object_of(keys_of<PcieParams>() + Fields{own_dma("the link's DMA engines")}),
           "The link to the host."},
          {"host", object_of(keys_of<HostParams>()), "The host and its memory."},
          {"energy", object_of(keys_of<EnergyParams>()), "What each event costs."},
          {"area", object_of(keys_of<AreaParams>()), "What each part takes of the die."},
          {"pool", object_of(keys_of<PoolParams>()), "Slots for mirrored tensors."},
          {"simulation", object_of(keys_of<SimulationParams>()), "How a run is simulated."},
          {"compile", compile(), "The compiler's choices."},
      });
  schema["definitions"] = {{"engine", engine()}, {"choices", choices_by_name()}};
  return schema;
}

Json config_definitions() {
  Json whole = config();
  Json definitions = whole["definitions"];
  whole.erase("definitions");
  definitions["config"] = std::move(whole);
  return definitions;
}

Json device() {
  return object_of(head_fields() +
                   Fields{{"source", of_type("string"), "Where its figures come from."}} +
                   keys_of<DramParams>());
}

}  // namespace millrace::schema
