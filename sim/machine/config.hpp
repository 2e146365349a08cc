#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "models/cache/cache_params.hpp"
#include "models/core/core_params.hpp"
#include "models/fabric/fabric_params.hpp"
#include "models/host/host_params.hpp"
#include "models/pcie/pcie_params.hpp"
#include "sim/io/json/json.hpp"
#include "sim/machine/chips/chip_links.hpp"
#include "sim/machine/compile_params.hpp"
#include "sim/machine/energy_params.hpp"
#include "sim/machine/network/node_map.hpp"
#include "sim/machine/sizing/area.hpp"

namespace millrace {

struct DramParams;
struct Allotment;

enum class MemoryMode { scratchpad, cache };

// L2, or a further on-chip memory on the fabric.
struct SharedMemoryParams {
  std::string name;
  bool is_l2 = false;
  SramParams sram;
  std::uint64_t ports = 1;
  MemoryMode mode = MemoryMode::scratchpad;
  // `cache` and `scratchpad` apply only in cache mode.
  CacheParams cache;
  Bytes scratchpad;
  double pj_per_byte = 0;  // This is `energy.l2_pj_per_byte`, or else follows the size.

  Parameters parameters();
  // Returns the keys that only L2 has.
  Parameters cache_parameters();
  void check() const;

  // The cache and the scratchpad add up to the memory's size.
  Bytes cache_size() const { return mode == MemoryMode::cache ? sram.size - scratchpad : 0_B; }
  Bytes scratchpad_size() const { return sram.size - cache_size(); }
};

struct SystemDmaParams {
  DmaParams dma;
  std::uint64_t count = 1;

  Parameters parameters();
};

struct HostSide {
  HostParams host;
  PcieParams pcie;
  DmaParams dma;
};

enum class PoolReplacement { fifo, lru };

// The slots of device memory that hold copies of mirrored host tensors.
struct PoolParams {
  std::uint64_t slots = 16;
  Bytes slot_size = 32_MiB;
  PoolReplacement replacement = PoolReplacement::fifo;

  Parameters parameters();
};

// How a run is simulated, as opposed to what the machine is.
struct SimulationParams {
  bool exact = false;
  std::uint64_t fast_forward_from = 800'000;
  // Unless it is 0, this seed shifts the tensors in DRAM. Only `--samples` sets it.
  std::uint64_t placement_seed = 0;

  Parameters parameters();
};

Parameter core_count_parameter(std::uint64_t& count);

// A machine, checked and with every default filled in.
struct Config {
  std::string name;
  Clock clock;  // This is `cores.clock`, before any override.
  std::vector<CoreParams> cores;
  FabricParams fabric;  // A network's `columns` and `rows` are settled here.
  NodeMap nodes;        // A crossbar has none.
  std::vector<SharedMemoryParams> shared_memories;  // L2 comes first, if there is one.
  std::shared_ptr<const DramParams> dram;           // It is null if the machine has no DRAM.
  SystemDmaParams system_dma;
  std::optional<HostSide> host_side;
  std::uint64_t chips = 1;
  std::optional<ChipLinks> links;  // One chip has none, and neither have several without a way.
  EnergyParams energy;
  AreaParams area;
  PoolParams pool;
  CompileParams compile;
  SimulationParams simulation;
  // It is null unless this is a tenant's part of a machine. `resolved` is then still the whole.
  std::shared_ptr<const Allotment> allotment;
  JsonPtr resolved;  // This has every key with its value, and is itself a valid config.

  // Returns null if the machine has no L2.
  const SharedMemoryParams* l2() const;
  // Returns whether L2 is a cache in front of DRAM.
  bool has_cache() const;
  // Returns whether `dma.packet_rows` counts for DRAM's addresses. A network would have to cut such
  // a packet up.
  bool gathers_rows() const { return has_cache() && !fabric.is_network(); }
  std::vector<std::string> engine_names() const;
};

// Reads and checks a machine. `name` is a preset's name or a path; each of `settings` is KEY=VALUE.
Config load_config(const std::string& name, const std::vector<std::string>& settings = {});

// Returns the resolved config as the text of a config file.
std::string resolved_text(const Config& config);

}  // namespace millrace
