#include <algorithm>
#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "models/dram/timing_floors.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/capacity.hpp"
#include "sim/machine/chips/read_chips.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/layers.hpp"
#include "sim/machine/memory_map.hpp"
#include "sim/machine/network/read_fabric.hpp"
#include "sim/machine/parameter_text.hpp"
#include "sim/machine/read_compile.hpp"
#include "sim/machine/read_cores.hpp"
#include "sim/machine/sizing/sram_costs.hpp"

namespace millrace {
namespace {

SharedMemoryParams read_shared_memory(const Node& block, Clock clock, BlockReader& reader) {
  SharedMemoryParams memory{
      .name = block.key(), .is_l2 = block.path() == "l2", .sram = {.clock = clock}};
  Parameters parameters = memory.parameters();
  if (memory.is_l2) std::ranges::move(memory.cache_parameters(), std::back_inserter(parameters));
  reader.read_sram(block, parameters, memory.sram);
  check(block, memory);
  return memory;
}

void read_shared_memories(const Node& root, Config& config, BlockReader& reader) {
  if (const std::optional<Node> l2 = root.find("l2")) {
    config.shared_memories.push_back(read_shared_memory(*l2, config.clock, reader));
    if (config.has_cache() && !root.find("dram")) {
      l2->fail_at("mode", "a 'cache' stands in front of DRAM; add 'dram', or use 'scratchpad'");
    }
  }
  for (const Node& block : named_blocks(root, "memories")) {
    check_block_name(block, {"host", "dram", "l2", "l1", "pcie", "interconnect"});
    config.shared_memories.push_back(read_shared_memory(block, config.clock, reader));
  }
}

SystemDmaParams read_dma(const Node& root, Clock clock, BlockReader& reader) {
  const Node block = block_of(root, "dma");
  SystemDmaParams system{.dma = {.clock = clock}};
  reader.read(block, system.dma.parameters(), {"system"});

  const Node own = block_of(block, "system");
  const Parameters inherited = system.dma.parameters();
  Keys inherited_keys;
  for (const Parameter& parameter : inherited) inherited_keys.push_back(parameter.key);
  reader.read(own, system.parameters(), inherited_keys);
  reader.refine(own, inherited, {"count"});
  return system;
}

Clock read_dram_clock(const Node& frequency, const Parameter& tck) {
  Clock clock;
  read_value(clock_parameter(clock), frequency);
  const auto& periods = std::get<param::Period>(tck.field);
  if (const Time period = clock.time_of(1_cycles); period < periods.min || period > periods.max) {
    frequency.expected("a frequency from " + to_text(Clock::from_period(periods.max)) + " to " +
                       to_text(Clock::from_period(periods.min)));
  }
  return clock;
}

DramParams read_dram(const Node& block, BlockReader& reader) {
  DramParams dram;
  const Parameters parameters = dram.parameters();
  if (const std::optional<Node> device = block.find("device")) {
    const Node defaults = read_document(device_catalog.resolve(device->text(), device->where()));
    check_version(defaults);
    apply(defaults, parameters, {"version", "description", "source"});
    // The resolved config names only a shipped device. A path would not hold in another folder, and
    // the file's values are recorded anyway.
    if (std::ranges::count(device_catalog.names(), device->text()) != 0) reader.keep(*device);
  } else if (!block.find("tck")) {
    block.fail("the key 'device' is missing; `millrace list` shows the devices");
  }
  if (const std::optional<Node> frequency = block.find("clock")) {
    if (block.find("tck")) frequency->fail("give either 'clock' or 'tck'");
    const Clock clock =
        read_dram_clock(*frequency, *std::ranges::find(parameters, "tck", &Parameter::key));
    dram.tck = clock.time_of(1_cycles);
  }
  // Timings that depend on a changed one follow it. Reading the block again then puts back any
  // timing that the block gives itself.
  const DramTimingParams of_device = dram.timing;
  apply(block, parameters, {"device", "clock"});
  dram::follow_changes(dram.timing, of_device);
  reader.read(block, parameters, {"device", "clock"});
  check(block, dram);
  if (dram.capacity() > MemoryMap::largest_memory) {
    block.fail("a capacity of " + to_text(dram.capacity()) + " is over the limit of " +
               to_text(MemoryMap::largest_memory));
  }
  return dram;
}

void check_reaches(const Node& block, HostParams& host, const Config& config) {
  std::vector<std::string> names{"l1"};
  if (config.dram) names.emplace_back("dram");
  for (const SharedMemoryParams& memory : config.shared_memories) names.push_back(memory.name);
  match_names(block, "reaches", "memory", host.reaches, names);
}

// A machine has a host only with both `pcie` and `host`. Either block alone is still checked.
std::optional<HostSide> read_host_side(const Node& root, const Config& config,
                                       BlockReader& reader) {
  const bool is_present = root.find("pcie") && root.find("host");
  BlockReader unrecorded;
  BlockReader& blocks = is_present ? reader : unrecorded;

  HostSide side{.host = {.clock = config.clock}, .dma = dma_defaults(root, config.clock)};
  const Node pcie = block_of(root, "pcie");
  blocks.read(pcie, side.pcie.parameters(), {"dma"});
  check(pcie, side.pcie);
  blocks.refine(block_of(pcie, "dma"), side.dma.parameters());
  const Node host = block_of(root, "host");
  blocks.read(host, side.host.parameters());
  if (!is_present) return std::nullopt;
  check_reaches(host, side.host, config);
  return side;
}

// The energy of an SRAM's accesses, unless the block gives it, follows its size.
void read_energy(const Node& block, Config& config, BlockReader& reader) {
  EnergyParams& energy = config.energy;
  Bytes all_l1s;
  for (const CoreParams& core : config.cores) all_l1s += core.l1.size;
  energy.l1_pj_per_byte = usual_sram_pj_per_byte(Bytes{all_l1s.count() / config.cores.size()});
  if (!config.shared_memories.empty())
    energy.l2_pj_per_byte = usual_sram_pj_per_byte(config.shared_memories[0].sram.size);
  reader.read(block, energy.parameters());
  for (SharedMemoryParams& memory : config.shared_memories) {
    memory.pj_per_byte = block.find("l2_pj_per_byte") ? energy.l2_pj_per_byte
                                                      : usual_sram_pj_per_byte(memory.sram.size);
    // A recorded cost would hold for memories of every size.
    if (memory.pj_per_byte != energy.l2_pj_per_byte) reader.keep("energy.l2_pj_per_byte", nullptr);
  }
}

// A miss fetches a whole line, even at the end of DRAM.
void check_last_line(const Node& root, const Config& config) {
  if (!config.has_cache()) return;
  const Bytes capacity = config.dram->capacity();
  const Bytes line = config.l2()->cache.line;
  if (capacity.count() % line.count() == 0) return;
  root.at("l2").fail_at("line", to_text(line) + " does not divide the " + to_text(capacity) +
                                    " of DRAM; give a shorter line");
}

Config read_config(const Node& root, const std::string& name) {
  root.allow_only({"version", "description", "extends", "chips", "interconnect", "cores", "l2",
                   "memories", "fabric", "dma", "dram", "pcie", "host", "energy", "area", "pool",
                   "compile", "simulation"});
  check_version(root);
  if (const auto base = root.find("extends")) base->fail("only a file can extend another");

  BlockReader reader;
  Config config{.name = name};
  config.cores = read_cores(root, reader, config.clock);
  read_shared_memories(root, config, reader);
  config.fabric = read_fabric(block_of(root, "fabric"), config.clock, reader);
  config.system_dma = read_dma(root, config.clock, reader);
  std::shared_ptr<DramParams> dram;
  if (const std::optional<Node> block = root.find("dram")) {
    config.dram = dram = std::make_shared<DramParams>(read_dram(*block, reader));
  }
  check_last_line(root, config);
  config.host_side = read_host_side(root, config, reader);
  read_chips(root, config, reader);
  read_nodes(block_of(root, "fabric"), config, reader);
  read_energy(block_of(root, "energy"), config, reader);
  reader.read(block_of(root, "area"), config.area.parameters());
  reader.read(block_of(root, "pool"), config.pool.parameters());
  config.compile = read_compile(block_of(root, "compile"), config, reader);
  reader.read(block_of(root, "simulation"), config.simulation.parameters());
  config.resolved = reader.resolved();
  if (dram && config.simulation.exact) dram->controller.units = dram->controller.lockstep = false;
  if (config.simulation.exact) config.fabric.network.turns = 0;
  return config;
}

}  // namespace

Config load_config(const std::string& name, const std::vector<std::string>& settings) {
  const std::filesystem::path file = config_catalog.resolve(name, "CONFIG");
  return read_config(merge_layers(file, settings), file.stem().string());
}

Config with_settings(const Config& config, const CapacitySettings& settings) {
  Node root(config.resolved, config.name);
  for (const auto& [key, value] : settings) root = with_setting(root, (key + '=').append(value));
  return read_config(root, config.name);
}

std::string resolved_text(const Config& config) {
  return json_text(*config.resolved, 2) + "\n";
}

}  // namespace millrace
