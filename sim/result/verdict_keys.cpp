#include "sim/result/verdict_keys.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/result/energy_components.hpp"

namespace millrace {
namespace {

Json name_or_null(const auto& value) {
  return value ? Json(info(*value).name) : Json();
}

template <class Path>
std::optional<Cause> main_cause(const Path& path, std::optional<SocPart> part) {
  return part ? std::optional(path.main_cause(*part)) : std::nullopt;
}

}  // namespace

void add_verdict(Json& json, const Result& result) {
  const CriticalPath& path = result.critical_path;
  json["bottleneck"] = name_or_null(path.bottleneck());
  json["bottleneck_cause"] = name_or_null(main_cause(path, path.bottleneck()));
  for (const PartInfo& each : all_parts)
    json["critical_path_ns"][each.name] = to_ns(path[each.part]);
  for (const CauseInfo& each : all_causes) {
    json["critical_path_causes_ns"][info(each.part).name][each.name] = to_ns(path[each.cause]);
  }
  json["energy_pj"] = result.energy.total();
  json["average_power_w"] = result.average_power_w();
  for (const EnergyComponent& each : components_of(result.energy))
    json["energy_by_component_pj"][each.name] = each.pj;
  for (const EnergyComponent& each : components_of(result.energy.dram))
    json["dram_energy_pj"][each.name] = each.pj;
}

void add_verdict_columns(Json& row, const OperationResult& op) {
  const PartTimes times = op.path.by_part(op.duration());
  row["energy_pj"] = op.energy_pj;
  row["bottleneck"] = name_or_null(bottleneck_of(times));
  row["bottleneck_cause"] = name_or_null(main_cause(op.path, bottleneck_of(times)));
  for (std::size_t i = 0; i < part_count; ++i) {
    row[fmt::format("critical_path_{}_ns", all_parts[i].name)] = to_ns(times[i]);
  }
}

// Written by hand, since building it as JSON would cost more than simulating a small operation.
std::string verdict_members(const OperationResult& op) {
  const PartTimes times = op.path.by_part(op.duration());
  fmt::memory_buffer text;
  const auto out = fmt::appender(text);
  fmt::format_to(out, FMT_COMPILE(R"(,"energy_pj":{},"bottleneck":)"), op.energy_pj);
  if (const std::optional<SocPart> worst = bottleneck_of(times)) {
    fmt::format_to(out, FMT_COMPILE(R"("{}","bottleneck_cause":"{}")"), info(*worst).name,
                   info(op.path.main_cause(*worst)).name);
  } else {
    text.append(std::string_view(R"(null,"bottleneck_cause":null)"));
  }
  text.append(std::string_view(R"(,"critical_path_ns":{)"));
  for (std::size_t i = 0; i < part_count; ++i) {
    const std::uint64_t ps = times[i].count();
    fmt::format_to(out, FMT_COMPILE(R"("{}":{}.{})"), all_parts[i].name, ps / 1000, ps / 100 % 10);
    if (ps % 100 != 0) fmt::format_to(out, FMT_COMPILE("{}{}"), ps / 10 % 10, ps % 10);
    text.push_back(i + 1 < part_count ? ',' : '}');
  }
  return fmt::to_string(text);
}

std::vector<MetricGroup> with_verdict_metrics(std::vector<MetricGroup> groups) {
  std::vector<Metric>& run = std::ranges::find(groups, "run", &MetricGroup::id)->metrics;
  const auto add = [&run](std::string key, const char* unit, std::string_view definition) {
    run.push_back({std::move(key), unit, std::string(definition)});
  };
  add("bottleneck", "", "The part with the most of `critical_path_ns`; null if no time passed.");
  add("bottleneck_cause", "", "That part's largest cause.");
  for (const PartInfo& part : all_parts) {
    add(fmt::format("critical_path_ns.{}", part.name), "ns",
        fmt::format("Its share of the critical path; the eight add up to `time_ns`. {}",
                    part.description));
  }
  for (const CauseInfo& cause : all_causes) {
    add(fmt::format("critical_path_causes_ns.{}.{}", info(cause.part).name, cause.name), "ns",
        cause.description);
  }
  add("energy_pj", "pJ",
      "Of the chip, its DRAM and its PCIe link, from event counts and the config's costs.");
  add("average_power_w", "W", "`energy_pj` over `time_ns`.");
  for (const EnergyComponent& each : components_of(Energy{}))
    add(fmt::format("energy_by_component_pj.{}", each.name), "pJ", each.description);
  for (const EnergyComponent& each : components_of(Energy::Dram{}))
    add(fmt::format("dram_energy_pj.{}", each.name), "pJ", each.description);

  std::vector<Metric>& op = std::ranges::find(groups, "op", &MetricGroup::id)->metrics;
  op.insert(op.end(),
            {
                {"energy_pj", "pJ",
                 "Its arithmetic, each memory's and link's energy by its share of their bytes, and "
                 "standing power by its share of all operations' durations. The rows add up to the "
                 "run's."},
                {"bottleneck", "",
                 "The part with the most of its `critical_path_ns`; null if it took no time."},
                {"bottleneck_cause", "", "That part's largest cause."},
                {"critical_path_ns.*", "ns",
                 "From `start_ns` to `end_ns`, split as the run's is. In `ops.csv` they are "
                 "`critical_path_PART_ns`."},
            });
  return groups;
}

}  // namespace millrace
