#include <fmt/core.h>

#include <cmath>

#include "sim/result/chips/chip_figures.hpp"
#include "sim/result/energy_components.hpp"
#include "sim/result/figures.hpp"
#include "sim/result/model/layer_kinds.hpp"
#include "sim/result/model/model_figures.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/tenants/tenant_figures.hpp"

namespace millrace {
namespace {

using RunFigures = std::vector<Figure<Result>>;

Json param_json(const ParamValue& value) {
  const auto* number = std::get_if<long double>(&value);
  if (number == nullptr) return std::get<std::string>(value);
  if (*number == std::floor(*number) && std::abs(*number) < 0x1p63L)
    return static_cast<std::int64_t>(*number);
  return static_cast<double>(*number);
}

Json params_json(const WorkloadInfo& workload) {
  Json params = Json::object();
  for (const auto& [name, value] : workload.params) params[name] = param_json(value);
  return params;
}

template <class Block>
Json blocks_by_name(const std::vector<Block>& blocks, Time time) {
  Json json = Json::object();
  for (const Block& block : blocks) json[block.name] = block_json(block, time);
  return json;
}

RunFigures main_figures() {
  return {
      {"version", "", "Of the format.", [](const Result&) { return 1; }, {}, FigurePlace::first},
      {"program",
       "",
       "The program that wrote the file, and its version.",
       [](const Result&) { return program_version(); },
       {KeyKind::text},
       FigurePlace::first},
      {"workload.name",
       "",
       "The workload's name.",
       [](const Result& run) { return run.workload.name; },
       {KeyKind::text},
       FigurePlace::first},
      {"workload.params.*",
       "",
       "Its parameters, as they were set.",
       [](const Result& run) { return params_json(run.workload); },
       {KeyKind::open},
       FigurePlace::first},
      {"workload.sha256",
       "",
       "The digest of its file.",
       [](const Result& run) { return run.workload.sha256; },
       {KeyKind::text},
       FigurePlace::first},
      {"config.*",
       "",
       "The machine, fully resolved, and valid as a config.",
       [](const Result& run) { return *run.config; },
       {KeyKind::open},
       FigurePlace::first},
      {"time_ns",
       "ns",
       "Until the last operation ends, with the host's notice and the cache's write-backs.",
       [](const Result& run) { return to_ns(run.time); },
       {},
       FigurePlace::first},
      {"simulation.detailed_share", "ratio",
       "The share of `time_ns` that was simulated in full. The rest was fast-forwarded.",
       [](const Result& run) { return run.detailed_share(); }},
      {"lower_bound_ns", "ns",
       "No mapping could bring `time_ns` below this. It is the longest that one peak of the "
       "machine "
       "needs for the workload's arithmetic or for its least traffic.",
       [](const Result& run) { return to_ns(run.lower_bound.time); }},
      {"lower_bound_by",
       "",
       "That peak: `macs`, `vector`, `l1`, `l2`, `sram` (the further memories), `dram`, `host`, "
       "`pcie` or `interconnect`; null if the bound is 0.",
       [](const Result& run) {
         return run.lower_bound.time == Time{} ? Json() : Json(info(run.lower_bound.peak).name);
       },
       {KeyKind::text}},
      {"iterations_per_s", "1/s",
       "The steady rate: the slowest instance's iterations after its first, over the time from "
       "the end of that one, times the instances. If an instance has only one, all iterations "
       "over `time_ns`. 0 without `iterations`.",
       [](const Result& run) { return run.iterations.per_second; }},
      {"iteration_latency_ns.first", "ns",
       "From the start of the first iteration's first operation to the end of its last. 0 "
       "without `iterations`.",
       [](const Result& run) { return to_ns(run.iterations.first_latency); }},
      {"iteration_latency_ns.mean", "ns",
       "That span, over all iterations. It includes waiting behind earlier ones.",
       [](const Result& run) { return run.iterations.mean_latency_ns; }},
      {"iteration_latency_ns.max", "ns", "The longest such span.",
       [](const Result& run) { return to_ns(run.iterations.worst_latency); }},
      {"iteration_latency_ns.device", "ns",
       "The mean span of an iteration's operations other than copies and pauses. Each "
       "instance's first iteration counts only if there are no others.",
       [](const Result& run) { return run.iterations.device_latency_ns; }},
      {"cycles",
       "cycles",
       "That time in cycles of `cores.clock`.",
       [](const Result& run) { return run.cycles.count(); },
       {},
       FigurePlace::first},
      {"macs", "MAC",
       "Useful multiply-accumulates of `conv` and `matmul`, taps on padding included.",
       [](const Result& run) { return run.macs; }},
      {"model",
       "",
       "Only for a Hugging Face config: the model's own figures.",
       model_json,
       {KeyKind::object, {"model"}}},
      {"tenants",
       "",
       "Only for a workload with `tenants`: the figures of each, by its name.",
       tenants_json,
       {KeyKind::entries, {"tenant_measures", "tenant"}}},
      {"time_by_kind_ns.*",
       "ns",
       "`time_ns` by the kind of layer, or without a model by that of the operation. Each row of "
       "`ops` counts from the end of the one that ended before it.",
       [](const Result& run) {
         Json json = Json::object();
         for (const KindTotal& total : totals_by_kind(run)) json[total.kind] = to_ns(total.time);
         return json;
       },
       {KeyKind::open}},
      {"memories",
       "",
       "`host`, `dram`, `l2`, further memories, and `l1` for all cores together.",
       [](const Result& run) { return blocks_by_name(run.memories, run.time); },
       {KeyKind::entries, {"memory", "on_chip", "dram"}},
       FigurePlace::late},
      {"links",
       "",
       "`pcie`, `interconnect`, and `fabric.NAME` for the port of each DMA engine, each core's "
       "accesses and "
       "each on-chip memory.",
       [](const Result& run) { return blocks_by_name(run.links, run.time); },
       {KeyKind::entries, {"link"}},
       FigurePlace::late},
      {"network",
       "",
       "The network on chip. A crossbar has no such key.",
       [](const Result& run) {
         return run.network ? network_figures().json(*run.network, run.time) : Json();
       },
       {KeyKind::object, {"network"}},
       FigurePlace::late},
      {"requesters",
       "",
       "`coreN.dma`, `coreN.accesses`, `coreN.ENGINE`, `systemN.dma`, `pcie.dma`, "
       "`pcieN.dma`, `sendN.dma` and `receiveN.dma`.",
       [](const Result& run) { return blocks_by_name(run.requesters, run.time); },
       {KeyKind::entries, {"requester", "dma", "engine"}},
       FigurePlace::late},
      {"pcie",
       "",
       "The bytes and packets on the host link.",
       [](const Result& run) {
         return with_counters({{"to_device_bytes", 0}, {"to_host_bytes", 0}}, run.pcie);
       },
       {KeyKind::object, {"pcie"}},
       FigurePlace::late},
      {"interconnect",
       "",
       "Only with links between chips: what they carried besides `links.interconnect`.",
       [](const Result& run) {
         return run.interconnect.empty() ? Json() : with_counters(Json::object(), run.interconnect);
       },
       {KeyKind::object, {"interconnect"}},
       FigurePlace::late},
      {"chips",
       "",
       "Only with several chips: each by its number. `macs`, the rates and the energy then count "
       "all chips, while `memories`, `links` and `requesters` are those of chip 0.",
       chips_json,
       {KeyKind::entries, {"chip"}},
       FigurePlace::late},
      {"replicas", "", "The copies of the workload that the chips run side by side.",
       [](const Result& run) { return run.replicas; }},
      {"residency",
       "",
       "The copies of mirrored tensors, made and saved.",
       [](const Result& run) { return with_counters(Json::object(), run.residency); },
       {KeyKind::object, {"residency"}},
       FigurePlace::late},
      {"spread.*",
       "",
       "Only with `--samples`: their number as `samples`, and the `min` and `max` over them of "
       "`time_ns` and of each other figure that varied. A figure's key is its path, such as "
       "`memories.dram.read_latency_ns.p99` or `ops.conv1.duration_ns`.",
       [](const Result& run) { return run.spread ? *run.spread : Json(); },
       {KeyKind::open},
       FigurePlace::last},
      {"ops", "", "The operations as written, not their tiles.", nullptr, {KeyKind::list, {"op"}}},
  };
}

RunFigures critical_path_figures() {
  RunFigures figures{
      {"bottleneck",
       "",
       "The part with the most of `critical_path_ns`; null if no time passed.",
       [](const Result& run) {
         const std::optional<SocPart> part = run.critical_path.bottleneck();
         return part ? Json(info(*part).name) : Json();
       },
       {KeyKind::text}},
      {"bottleneck_cause",
       "",
       "That part's largest cause.",
       [](const Result& run) {
         const std::optional<Cause> cause = run.critical_path.bottleneck_cause();
         return cause ? Json(info(*cause).name) : Json();
       },
       {KeyKind::text}},
  };
  for (const PartInfo& each : all_parts) {
    figures.push_back(
        {fmt::format("critical_path_ns.{}", each.name), "ns",
         fmt::format("Its share of the critical path; the parts add up to `time_ns`. {}",
                     each.description),
         [&each](const Result& run) { return to_ns(run.critical_path[each.part]); }});
  }
  for (const CauseInfo& each : all_causes) {
    figures.push_back(
        {fmt::format("critical_path_causes_ns.{}.{}", info(each.part).name, each.name), "ns",
         std::string(each.description),
         [&each](const Result& run) { return to_ns(run.critical_path[each.cause]); }});
  }
  return figures;
}

RunFigures energy_figures() {
  RunFigures figures{
      {"energy_pj", "pJ",
       "Of each chip, its DRAM and its links, from event counts and the config's costs.",
       [](const Result& run) { return run.energy.total(); }},
      {"average_power_w", "W", "`energy_pj` over `time_ns`.", &Result::average_power_w},
  };
  for (const EnergyComponent& each : energy_components) {
    figures.push_back({fmt::format("energy_by_component_pj.{}", each.name), "pJ",
                       std::string(each.description),
                       [&each](const Result& run) { return each.picojoules(run.energy); }});
  }
  const auto add_of_dram = [&figures](const char* name, const char* definition,
                                      double Energy::Dram::* share) {
    figures.push_back({fmt::format("dram_energy_pj.{}", name), "pJ", definition,
                       [share](const Result& run) { return run.energy.dram.*share; }});
  };
  add_of_dram("activate", "Opening rows, and closing them.", &Energy::Dram::activate);
  add_of_dram("read", "Read bursts.", &Energy::Dram::read);
  add_of_dram("write", "Write bursts.", &Energy::Dram::write);
  add_of_dram("refresh", "Refresh commands.", &Energy::Dram::refresh);
  add_of_dram("background", "Standing by, for the whole run.", &Energy::Dram::background);
  return figures;
}

RunFigures area_figures() {
  RunFigures figures{
      {"area_mm2", "mm2", "The die of one chip, estimated from the config's parts and costs.",
       [](const Result& run) { return run.area.total(); }},
  };
  for (const AreaComponent& each : area_components) {
    figures.push_back({fmt::format("area_by_component_mm2.{}", each.name), "mm2",
                       std::string(each.description),
                       [&each](const Result& run) { return run.area.*each.mm2; }});
  }
  return figures;
}

}  // namespace

const FigureTable<Result>& run_figures() {
  static const FigureTable<Result> table([] {
    RunFigures figures = main_figures();
    std::ranges::move(critical_path_figures(), std::back_inserter(figures));
    std::ranges::move(energy_figures(), std::back_inserter(figures));
    std::ranges::move(area_figures(), std::back_inserter(figures));
    return figures;
  }());
  return table;
}

}  // namespace millrace
