#include "sim/report/machine_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "models/dram/dram_params.hpp"
#include "sim/io/format.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/unit.hpp"
#include "sim/report/placed_parts.hpp"

namespace millrace {
namespace {

std::string rate_text(double rate) {
  return rounded(rate) + " GB/s";
}

Table::Row sram_row(const std::string& name, const SramParams& sram) {
  return {
      name,
      fmt::format("{}, {} banks of {}", to_text(sram.size), sram.banks, to_text(sram.bank_width)),
      rate_text(sram.peak_gb_s())};
}

Table::Row dma_row(const std::string& name, const DmaParams& dma) {
  return {name, fmt::format("{} packets of {} in flight", dma.outstanding, to_text(dma.packet)),
          rate_text(dma.width.real() * dma.clock.gigahertz())};
}

std::vector<Table::Row> core_rows(const CoreParams& core) {
  std::vector<Table::Row> rows{
      {"", to_text(core.clock)}, sram_row("  l1", core.l1), dma_row("  dma", core.dma)};
  for (const auto& [name, model, rules, ports] : core.engines) {
    const double tera_macs =
        static_cast<double>(model->peak_macs_per_cycle()) * model->clock.gigahertz() / 1e3;
    rows.push_back(
        {"  " + name, model->summary(), tera_macs == 0 ? "" : rounded(tera_macs) + " TMAC/s"});
    for (const std::string& memory : ports.memories) {
      rows.push_back(
          {"    port", "to " + memory, rate_text(ports.width.real() * model->clock.gigahertz())});
    }
  }
  return rows;
}

// Consecutive cores that are alike share their rows.
void add_cores(Table& table, const std::vector<CoreParams>& cores) {
  for (std::size_t first = 0, end = 0; first < cores.size(); first = end) {
    std::vector<Table::Row> rows = core_rows(cores[first]);
    while (end < cores.size() && core_rows(cores[end]) == rows) ++end;
    rows[0][0] = end - first == 1 ? fmt::format("core {}", first)
                                  : fmt::format("cores {}-{}, each", first, end - 1);
    for (Table::Row& row : rows) table.add(std::move(row));
  }
}

void add_fabric(Table& table, const Config& config) {
  const FabricParams& fabric = config.fabric;
  if (!fabric.is_network())
    return table.add({"fabric", "each port, each way", rate_text(fabric.port_gb_s())});
  const NetworkParams& network = fabric.network;
  table.add({"fabric",
             fmt::format("{} of {} x {}, routed {}; each link",
                         fabric_kind_names()[static_cast<std::size_t>(fabric.kind)],
                         network.columns, network.rows, fmt::join(network.routings, " and ")),
             rate_text(fabric.port_gb_s())});
  constexpr std::size_t most_shown = 6;
  for (const PlacedPart& part : placed_parts(config)) {
    std::vector<std::string> places;
    for (const noc::NodeId node : part.nodes)
      places.push_back(fmt::format("({}, {})", node % network.columns, node / network.columns));
    if (places.size() > most_shown) {
      places.erase(places.begin() + most_shown - 2, places.end() - 1);
      places.insert(places.end() - 1,
                    fmt::format("and {} more up to", part.nodes.size() - places.size() + 1));
    }
    if (!places.empty())
      table.add({"  " + part.title, fmt::format("at {}", fmt::join(places, " ")), ""});
  }
}

void add_chips(Table& table, const Config& config) {
  if (config.chips == 1) return;
  table.add({fmt::format("chips x {}", config.chips), "each as above", ""});
  if (!config.links) return;
  const LinkParams& wires = config.links->wires;
  table.add({"interconnect",
             fmt::format("{}, {} away; each chip, each way",
                         config.resolved->at("interconnect").value("topology", ""),
                         to_text(wires.latency)),
             rate_text(wires.peak_gb_s())});
  table.add(dma_row(fmt::format("  dma x {}", link_engine_count(config)), config.links->dma));
}

std::string area_text(const Config& config) {
  const Area area = area_of(config);
  Table table({fmt::format("Area at {:g} nm", config.area.node_nm), "mm2"});
  for (const AreaComponent& each : area_components) {
    if (area.*each.mm2 > 0) table.add({"  " + std::string(each.name), rounded(area.*each.mm2)});
  }
  table.add({"area_mm2", rounded(area.total())});
  return table.text();
}

std::string shortfalls_text(const Config& config) {
  Table table({"Under its peaks by", "now", "allows about", "of the peak of", "enough"}, 5);
  std::string flags;
  for (const auto& [key, value, enough, peak, share] : shortfalls_of(config)) {
    table.add({"  " + key, value, percent(share, 1), peak, enough});
    flags += fmt::format(" --set {}={}", key, enough);
  }
  return flags.empty() ? "" : table.text() + "To lift these limits:" + flags + "\n";
}

}  // namespace

std::optional<std::string> shortfall_warning(const std::vector<Shortfall>& all) {
  constexpr std::size_t most_named = 4;
  if (all.empty()) return std::nullopt;
  std::vector<std::string> named;
  for (const Shortfall& each : std::span(all).first(std::min(all.size(), most_named))) {
    named.push_back(fmt::format("{}={} allows about {} of the peak of {}", each.key, each.value,
                                percent(each.share, 1), each.peak));
  }
  if (all.size() > most_named) named.push_back(fmt::format("and {} more", all.size() - most_named));
  return fmt::format(
      "this machine cannot reach its own peaks: {}. `millrace show` gives values "
      "that would do",
      fmt::join(named, "; "));
}

std::string summary_of(const Config& config) {
  Table table({"Part", "", "Peak"}, 2);
  add_cores(table, config.cores);
  for (const SharedMemoryParams& memory : config.shared_memories) {
    table.add(sram_row(memory.name, memory.sram));
    if (memory.mode != MemoryMode::cache) continue;
    table.add({"  cache",
               fmt::format("{}, {} sets of {} lines of {}", to_text(memory.cache_size()),
                           memory.cache.sets(memory.cache_size()), memory.cache.ways,
                           to_text(memory.cache.line)),
               ""});
  }
  add_fabric(table, config);
  if (config.system_dma.count != 0) {
    table.add(
        dma_row(fmt::format("system dma x {}", config.system_dma.count), config.system_dma.dma));
  }
  if (const auto& dram = config.dram) {
    const Json& block = config.resolved->at("dram");
    table.add({"dram",
               fmt::format("{}, {} x {}", to_text(dram->capacity()), block.value("channels", 1),
                           block.value("device", "custom channel")),
               rate_text(dram->peak_gb_s())});
  }
  if (const auto& side = config.host_side) {
    table.add({"pcie",
               fmt::format("generation {} x{}, each way", side->pcie.generation, side->pcie.lanes),
               rate_text(side->pcie.peak_gb_s())});
    table.add(dma_row(fmt::format("  dma x {}", side->pcie.channels), side->dma));
    table.add({"host",
               fmt::format("{} away; reaches {}", to_text(side->host.latency),
                           fmt::join(side->host.reaches, ", ")),
               rate_text(side->host.peak_gb_s())});
  }
  add_chips(table, config);
  return table.text() + area_text(config) + shortfalls_text(config);
}

}  // namespace millrace
