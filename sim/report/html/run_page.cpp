#include <nlohmann/json.hpp>
#include <numeric>

#include "sim/io/quantity.hpp"
#include "sim/report/html/page.hpp"
#include "sim/report/html/pages.hpp"
#include "sim/report/placed_parts.hpp"
#include "sim/result/recording.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/verdict.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_listed_rows = 200'000;
constexpr std::size_t most_intervals = 300;  // An interval is then a few pixels wide.

Json cores_of(const Config& config) {
  Json cores = Json::array();
  for (const CoreParams& core : config.cores) {
    Json engines = Json::array();
    for (const auto& [name, model, rules, ports] : core.engines) {
      const double peak = static_cast<double>(model->peak_macs_per_cycle());
      engines.push_back({{"name", name},
                         {"summary", model->summary()},
                         {"peak_tmac_s", peak * model->clock.gigahertz() / 1e3}});
    }
    cores.push_back({{"l1", to_text(core.l1.size)}, {"engines", engines}});
  }
  return cores;
}

// Says what each of the result's links joins, so that the diagram need not take names apart.
Json wiring_of(const Config& config, const Result& result) {
  const Topology topology(config);
  Json links = Json::array();
  for (const LinkResult& link : result.links) {
    Json json{{"name", link.name}};
    if (link.kind == LinkKind::requester_port) {
      const Unit unit = topology.fabric_requesters()[link.index];
      json["kind"] = unit.kind == Unit::Kind::pcie_dma     ? "pcie_dma"
                     : unit.kind == Unit::Kind::link_dma   ? "link_dma"
                     : unit.kind == Unit::Kind::system_dma ? "system_dma"
                                                           : "core";
      json["requester"] = unit.name(config);
      if (const std::optional<std::size_t> core = unit.core()) json["core"] = *core;
    } else if (link.kind == LinkKind::memory_port) {
      const MemoryInfo& memory = topology.memories()[topology.fabric_targets()[link.index].memory];
      json["kind"] = "memory";
      json["memory"] = memory.name;
      if (memory.kind == MemoryKind::l1) json["core"] = memory.index;
    } else {
      json["kind"] = link.kind == LinkKind::chips ? "chips" : "host";
    }
    links.push_back(std::move(json));
  }
  return links;
}

// The page lists all operations, or only the longest if there are too many.
std::vector<std::size_t> listed_rows(const Result& result) {
  std::vector<std::size_t> rows(result.ops.size());
  std::iota(rows.begin(), rows.end(), 0);
  if (rows.size() <= most_listed_rows) return rows;
  std::ranges::stable_sort(rows, std::greater(),
                           [&result](std::size_t row) { return result.ops[row].duration(); });
  rows.resize(most_listed_rows);
  std::ranges::sort(rows);
  return rows;
}

// The keys come once, as JSON pointers, and each row holds only its values.
Json operations_of(const Result& result) {
  std::vector<std::string> keys;
  Json rows = Json::array();
  for (const std::size_t index : listed_rows(result)) {
    Json row = Json::array();
    const Json flat = operation_json(result, index).flatten();
    for (const auto& [key, value] : flat.items()) {
      const std::size_t column = std::ranges::find(keys, key) - keys.begin();
      if (column == keys.size()) keys.push_back(key);
      row[column] = value;
    }
    rows.push_back(std::move(row));
  }
  return {{"count", result.ops.size()}, {"keys", keys}, {"rows", std::move(rows)}};
}

// The page plots the memories, the host link, and the sum of the requesters' ports.
std::vector<Series> overview_of(const Samples& samples) {
  std::vector<Series> overview;
  Series fabric{"fabric", LinkKind::requester_port, 0, std::vector<Sample>(samples.times.size())};
  for (const Series& series : samples.series) {
    if (series.link == LinkKind::requester_port) {
      for (std::size_t i = 0; i < series.samples.size(); ++i) {
        fabric.samples[i].read += series.samples[i].read;
        fabric.samples[i].written += series.samples[i].written;
        fabric.samples[i].in_flight += series.samples[i].in_flight;
      }
    } else if (series.link != LinkKind::memory_port && series.is_used()) {
      overview.push_back(series);
    }
  }
  if (fabric.is_used()) overview.push_back(fabric);
  return overview;
}

Json in_ns(const std::vector<Time>& times) {
  Json json = Json::array();
  for (const Time time : times) json.push_back(to_ns(time));
  return json;
}

Json history_of(const Recording& recording) {
  Samples samples = recording.whole_run;
  if (samples.times.size() > most_intervals + 1) samples.halve();
  Json places = Json::array();
  for (const Series& series : overview_of(samples)) {
    Json rows = Json::array();
    for (const auto& [read, written, in_flight] : series.samples) {
      rows.push_back({read.count(), written.count(), in_flight});
    }
    places.push_back(
        {{"name", series.name},
         {"is_duplex", series.link == LinkKind::host || series.link == LinkKind::chips},
         {"peak_gb_s", series.peak_gb_s},
         {"samples", rows}});
  }
  Json left_out = Json::array();
  for (const TimeWindow span : recording.left_out)
    left_out.push_back(in_ns({span.from, span.until}));
  return {{"times_ns", in_ns(samples.times)}, {"places", places}, {"left_out_ns", left_out}};
}

Json latencies_of(const Recording& recording) {
  Json json = Json::array();
  for (const auto& [name, reads, writes] : recording.latencies) {
    json.push_back({{"name", name}, {"read", in_ns(reads)}, {"write", in_ns(writes)}});
  }
  return json;
}

// Lists the endpoints of each node of a network, by the node's number.
Json endpoints_by_node(const Config& config) {
  if (!config.fabric.is_network()) return {};
  std::vector<std::vector<std::string>> nodes(config.fabric.network.columns *
                                              config.fabric.network.rows);
  for (const auto& [title, name, places] : placed_parts(config)) {
    for (std::size_t i = 0; i < places.size(); ++i)
      nodes[places[i]].push_back(places.size() == 1 ? name : name + ' ' + std::to_string(i));
  }
  return nodes;
}

}  // namespace

void write_run_page(std::ostream& out, const Config& config, const Result& result,
                    const Recording& recording, const Overrides& overrides) {
  Json data{{"config_name", result.config_name},
            {"result", head_json(result)},
            {"sentences",
             {{"bottleneck", bottleneck_sentence(result)}, {"energy", energy_sentence(result)}}},
            {"cores", cores_of(config)},
            {"wiring", wiring_of(config, result)},
            {"nodes", endpoints_by_node(config)},
            {"history", history_of(recording)},
            {"latencies", latencies_of(recording)}};
  data["ops"] = operations_of(result);
  write_page(out,
             {"diagram_parts.js", "diagram_cores.js", "diagram.js", "network.js", "history.js",
              "operations.js", "verdict.js", "parts.js", "chips.js", "tenants.js", "run.js"},
             metrics_of(result), data, overrides);
}

}  // namespace millrace
