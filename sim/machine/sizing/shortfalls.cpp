#include "sim/machine/sizing/shortfalls.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "models/dram/dram_params.hpp"
#include "models/pcie/packet_format.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/config.hpp"
#include "sim/machine/layers.hpp"
#include "sim/machine/sizing/engine_probes.hpp"
#include "sim/machine/topology.hpp"

namespace millrace {
namespace {

// DRAM's refresh and PCIe's packets cost about this much anyway.
constexpr double harmless_share = 0.9;
// Latency under load is about twice that of an idle machine, and what hides it must allow for that.
constexpr double loaded_over_idle = 2;

// A key to which a rate is proportional.
struct Resource {
  std::string key;
  std::uint64_t amount;
  const UnitSystem* units = nullptr;  // A count has none.
  double headroom = 1;                // Enough of it allows so many times the peak.
};

Resource width_of(std::string key, Bytes width) {
  return {std::move(key), width.count(), &size_units};
}

Resource queue_of(std::string key, std::uint64_t entries) {
  return {std::move(key), entries, nullptr, loaded_over_idle};
}

// A memory grows by banks as long as their number can stay in its range.
Resource banks_of(const std::string& block, const SramParams& sram, double share) {
  constexpr double most_banks = 1024;
  if (static_cast<double>(sram.banks) / share <= most_banks) return {block + ".banks", sram.banks};
  return width_of(block + ".bank_width", sram.bank_width);
}

double width_gb_s(const DmaParams& dma) {
  return dma.width.real() * dma.clock.gigahertz();
}

double latency_ns(const SramParams& sram) {
  return to_ns(sram.clock.time_of(to_cycles(sram.latency, sram.clock) + 1_cycles));
}

// This is Little's law.
double window_gb_s(std::uint64_t entries, Bytes each, double trip_ns) {
  return static_cast<double>(entries) * each.real() / trip_ns;
}

class ShortfallFinder {
 public:
  explicit ShortfallFinder(const Config& config) : config_(config), topology_(config) {}

  void check_engines(std::size_t index);
  void check_cores_against_dram();
  void check_controller();
  void check_shared_memory(std::size_t index);
  void check_host_link();
  std::vector<Shortfall> shortfalls() const;

 private:
  struct Finding {
    Resource resource;
    std::uint64_t enough = 0;
    std::string peak;
    double share = 1;
  };

  void note(const std::string& peak, double share, const Resource& resource);
  // Notes a resource of which each core has its own. `gb_s` gives the rate that a core's allows.
  template <class Rate>
  void note_of_cores(const Resource& resource, Rate gb_s) {
    note("dram", share_of_cores(gb_s), resource);
  }
  template <class Rate>
  double share_of_cores(Rate gb_s) const {
    double sum = 0;
    for (const CoreParams& core : config_.cores) sum += gb_s(core);
    return sum / config_.dram->peak_gb_s();
  }
  void check_cache(const SharedMemoryParams& l2);
  // Returns the key that sets a value of the cores' DMA engines.
  std::string dma_key(const std::string& key) const {
    const Json& cores = config_.resolved->at("cores");
    return (cores.contains("dma") && cores["dma"].contains(key) ? "cores.dma." : "dma.") + key;
  }
  // The rate of a port, once the fabric is as wide as has been found necessary.
  double widened_port_gb_s() const;
  // The time for which a packet is in DRAM, and in a cache before it.
  double in_memory_ns(Bytes packet) const;

  const Config& config_;
  Topology topology_;
  std::map<std::string, Finding> findings_;
};

void ShortfallFinder::note(const std::string& peak, double share, const Resource& resource) {
  if (share >= harmless_share) return;
  constexpr std::uint64_t most_growth = std::uint64_t{1} << 20U;
  std::uint64_t growth = 2;
  while (growth < most_growth && share * static_cast<double>(growth) < resource.headroom)
    growth *= 2;
  Finding& finding = findings_.try_emplace(resource.key, Finding{resource}).first->second;
  finding.enough = std::max(finding.enough, resource.amount * growth);
  if (share >= finding.share) return;
  finding.peak = peak;
  finding.share = share;
}

double ShortfallFinder::widened_port_gb_s() const {
  const FabricParams& fabric = config_.fabric;
  const auto found = findings_.find("fabric.width");
  const Bytes width = found == findings_.end() ? fabric.width : Bytes{found->second.enough};
  return (width * fabric.network_count()).real() * fabric.clock.gigahertz();
}

double ShortfallFinder::in_memory_ns(Bytes packet) const {
  const DramParams& dram = *config_.dram;
  return to_ns(dram.idle_read_latency()) + packet.real() / dram.peak_gb_s() +
         (config_.has_cache() ? latency_ns(config_.l2()->sram) : 0);
}

// An engine with ports of its own takes some operands past L1.
void ShortfallFinder::check_engines(std::size_t index) {
  const CoreParams& core = config_.cores[index];
  const Json& common = config_.resolved->at("cores").at("l1");
  const bool is_common =
      common["banks"] == core.l1.banks && common["bank_width"] == to_text(core.l1.bank_width);
  const std::string block = is_common ? "cores.l1" : fmt::format("cores.overrides.{}.l1", index);
  for (const auto& [name, model, rules, ports] : core.engines) {
    const double gb_s = l1_bytes_per_cycle(*model, core.l1.size) * model->clock.gigahertz();
    if (gb_s == 0 || !ports.memories.empty()) continue;
    const double share = core.l1.peak_gb_s() / gb_s;
    note(name, share, banks_of(block, core.l1, share));
  }
}

// All cores together should be able to load at DRAM's peak.
void ShortfallFinder::check_cores_against_dram() {
  using Core = const CoreParams&;
  const CoreParams& first = config_.cores[0];
  const double l1_share = share_of_cores([](Core core) { return core.l1.peak_gb_s(); });
  note("dram", l1_share, banks_of("cores.l1", first.l1, l1_share));
  note_of_cores(width_of(dma_key("width"), first.dma.width),
                [](Core core) { return width_gb_s(core.dma); });
  note_of_cores(width_of(dma_key("packet"), first.dma.packet),
                [](Core core) { return core.dma.packet.real() * core.dma.clock.gigahertz(); });
  const double port_gb_s = widened_port_gb_s();
  note_of_cores(width_of("fabric.width", config_.fabric.width), [&](Core) { return port_gb_s; });

  // The fabric, the DMA engine and L1 each store a whole packet before they pass it on.
  const double each_gb_s = config_.dram->peak_gb_s() / static_cast<double>(config_.cores.size());
  const double fabric_ns =
      to_ns(topology_.round_trip({Unit::Kind::core_dma, 0}, *topology_.memories().dram()));
  const auto trip_ns = [&](Core core) {
    double ns = in_memory_ns(core.dma.packet) + fabric_ns + latency_ns(core.l1);
    for (const double gb_s : {port_gb_s, width_gb_s(core.dma), core.l1.peak_gb_s()})
      ns += core.dma.packet.real() / std::max(gb_s, each_gb_s);
    return ns;
  };
  note_of_cores(queue_of(dma_key("outstanding"), first.dma.outstanding), [&](Core core) {
    return window_gb_s(core.dma.outstanding, core.dma.packet, trip_ns(core));
  });
  if (first.dma.buffer != 0_B) {
    note_of_cores({dma_key("buffer"), first.dma.buffer.count(), &size_units, loaded_over_idle},
                  [&](Core core) {
                    return std::max(first.dma.buffer, core.dma.packet).real() / trip_ns(core);
                  });
  }
  note_of_cores(queue_of("cores.l1.queue", first.l1.queue), [](Core core) {
    return window_gb_s(core.l1.queue, core.dma.packet, latency_ns(core.l1));
  });
  const std::uint64_t port_queue = config_.dram->controller.port_queue;
  note_of_cores(queue_of("dram.controller.port_queue", port_queue), [&](Core core) {
    return window_gb_s(port_queue, core.dma.packet, in_memory_ns(core.dma.packet));
  });
}

// A queue should hold the bursts that the pins could carry while a bank changes its row. Streams
// through shorter ones get about the square root of their share of that.
void ShortfallFinder::check_controller() {
  const DramParams& dram = *config_.dram;
  const auto check = [&](const char* key, std::uint64_t entries, Cycles opening) {
    const Cycles change = dram.timing.rp + opening;
    const double bursts = (change * dram.pseudo_channels).real() / dram.timing.burst.real();
    const double share = std::sqrt(static_cast<double>(entries) / std::max(1.0, bursts));
    note("dram", share, {key, entries, nullptr, 1 / share});
  };
  check("dram.controller.read_queue", dram.controller.read_queue, dram.timing.rcd_rd);
  check("dram.controller.write_queue", dram.controller.write_queue, dram.timing.rcd_wr);
  if (!config_.fabric.is_network()) return;
  const std::uint64_t links = config_.nodes.dram.size() * config_.fabric.network_count();
  note("dram", config_.fabric.port_gb_s() * static_cast<double>(links) / dram.peak_gb_s(),
       width_of("fabric.width", config_.fabric.width));
}

void ShortfallFinder::check_cache(const SharedMemoryParams& l2) {
  const double peak = config_.dram->peak_gb_s();
  const double fill_ns = to_ns(config_.dram->idle_read_latency());
  const CacheParams& cache = l2.cache;
  note("dram", window_gb_s(cache.miss_registers, cache.line, fill_ns) / peak,
       queue_of("l2.miss_registers", cache.miss_registers));
  note("dram", window_gb_s(cache.write_buffers, cache.line, fill_ns) / peak,
       queue_of("l2.write_buffers", cache.write_buffers));
  note_of_cores(queue_of("l2.queue", l2.sram.queue), [&](const CoreParams& core) {
    return window_gb_s(l2.sram.queue, core.dma.packet, in_memory_ns(core.dma.packet));
  });
}

void ShortfallFinder::check_shared_memory(std::size_t index) {
  const SharedMemoryParams& memory = config_.shared_memories[index];
  const std::string block = memory.is_l2 ? "l2" : "memories." + memory.name;
  const bool is_cache = memory.mode == MemoryMode::cache;
  double wanted_gb_s = memory.sram.peak_gb_s();
  if (memory.is_l2 && config_.dram) {
    // What passes through a cache is written to its banks and read again.
    const double through_gb_s = config_.dram->peak_gb_s() * (is_cache ? 2 : 1);
    const double share = memory.sram.peak_gb_s() / through_gb_s;
    const Resource banks = banks_of(block, memory.sram, share);
    note("dram", share, banks);
    if (const auto found = findings_.find(banks.key); found != findings_.end())
      wanted_gb_s *= static_cast<double>(found->second.enough) / static_cast<double>(banks.amount);
  }
  if (is_cache) check_cache(memory);
  // On a crossbar each requester has its own lane through a cache.
  if (is_cache && !config_.fabric.is_network()) return;
  // The banks may be meant for the engines' own ports, and the cores may have no use for more.
  for (const CoreParams& core : config_.cores) {
    for (const NamedEngine& engine : core.engines) {
      if (std::ranges::count(engine.ports.memories, memory.name) != 0) return;
    }
  }
  const double port_gb_s = widened_port_gb_s();
  wanted_gb_s = std::min(wanted_gb_s, port_gb_s * static_cast<double>(config_.cores.size()));
  note(memory.name, port_gb_s * static_cast<double>(memory.ports) / wanted_gb_s,
       {block + ".ports", memory.ports});
}

// One upload should be able to fill the link.
void ShortfallFinder::check_host_link() {
  const auto& [host, pcie, dma] = *config_.host_side;
  const PacketFormat::Cost answer = PacketFormat(pcie).completions({}, pcie.max_read_request);
  const double peak =
      pcie.packet_rate().real() / 1e9 * pcie.max_read_request.real() / answer.wire.real();
  const double away_ns = to_ns(to_time(host.latency, host.clock) + pcie.latency * 2);
  const Bytes request = std::min(pcie.max_read_request, dma.packet);
  const double request_ns = away_ns + request.real() / peak;
  const double packet_ns = away_ns + dma.packet.real() / peak;

  note("pcie", width_gb_s(dma) / peak, width_of("pcie.dma.width", dma.width));
  note("pcie", config_.fabric.port_gb_s() / peak, width_of("fabric.width", config_.fabric.width));
  note("pcie", window_gb_s(pcie.tags, request, request_ns) / peak,
       queue_of("pcie.tags", pcie.tags));
  note("pcie", window_gb_s(host.queue, request, request_ns) / peak,
       queue_of("host.queue", host.queue));
  note("pcie", window_gb_s(dma.outstanding, dma.packet, packet_ns) / peak,
       queue_of("pcie.dma.outstanding", dma.outstanding));
  if (dma.buffer != 0_B) {
    note("pcie", std::max(dma.buffer, dma.packet).real() / packet_ns / peak,
         {"pcie.dma.buffer", dma.buffer.count(), &size_units, loaded_over_idle});
  }
  note("pcie", host.peak_gb_s() / peak,
       {"host.bandwidth", host.bandwidth.count(), &bandwidth_units});
}

std::vector<Shortfall> ShortfallFinder::shortfalls() const {
  std::vector<Shortfall> all;
  for (const auto& [key, finding] : findings_) {
    const auto text = [units = finding.resource.units](std::uint64_t amount) {
      std::string words = units == nullptr ? std::to_string(amount) : units->format(amount);
      std::erase(words, ' ');
      return words;
    };
    all.push_back(
        {key, text(finding.resource.amount), text(finding.enough), finding.peak, finding.share});
  }
  std::ranges::stable_sort(all, {}, &Shortfall::share);
  return all;
}

}  // namespace

std::vector<Shortfall> shortfalls_of(const Config& config) {
  ShortfallFinder finder(config);
  for (std::size_t core = 0; core < config.cores.size(); ++core) finder.check_engines(core);
  if (config.dram) {
    finder.check_cores_against_dram();
    finder.check_controller();
  }
  if (config.host_side) finder.check_host_link();
  // The ports that a memory needs depend on the width that the others ask of the fabric.
  for (std::size_t memory = 0; memory < config.shared_memories.size(); ++memory)
    finder.check_shared_memory(memory);
  return finder.shortfalls();
}

std::vector<Shortfall> shortfalls_beyond_preset(const Config& config, const std::string& name) {
  std::vector<Shortfall> all = shortfalls_of(config);
  const std::optional<std::string> preset = all.empty() ? std::nullopt : preset_under(name);
  if (!preset) return all;
  const std::vector<Shortfall> shipped = shortfalls_of(load_config(*preset));
  std::erase_if(all, [&shipped](const Shortfall& each) {
    const auto known = std::ranges::find(shipped, each.key, &Shortfall::key);
    return known != shipped.end() && known->share <= each.share;
  });
  return all;
}

}  // namespace millrace
