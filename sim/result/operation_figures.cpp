#include <fmt/compile.h>
#include <fmt/format.h>

#include "sim/io/json/json_text.hpp"
#include "sim/result/figures.hpp"

namespace millrace {
namespace {

// These figures are computed from an operation and its id.
const FigureTable<OperationResult, std::size_t>& operation_figures() {
  static const FigureTable<OperationResult, std::size_t> table({
      {"id", "", "Counts the rows from 1.",
       [](const OperationResult&, std::size_t id) { return id; }},
      {"name",
       "",
       "Its `name`, or that of what it is `part_of`.",
       [](const OperationResult& op, std::size_t) { return op.name; },
       {KeyKind::text}},
      {"op",
       "",
       "Its kind.",
       [](const OperationResult& op, std::size_t) { return op.op; },
       {KeyKind::text}},
      {"start_ns", "ns",
       "When a unit began its first part, not counting loads of weights that ran ahead.",
       [](const OperationResult& op, std::size_t) { return to_ns(op.start); }},
      {"end_ns", "ns", "When its last part ended.",
       [](const OperationResult& op, std::size_t) { return to_ns(op.end); }},
      {"macs", "MAC", "Useful multiply-accumulates, taps on padding included.",
       [](const OperationResult& op, std::size_t) { return op.macs; }},
      {"compute_cycles", "cycles",
       "Engine time without stalls, summed over cores, fused steps included.",
       [](const OperationResult& op, std::size_t) { return op.compute_cycles.count(); }},
      {"bytes", "B",
       "Moved by DMA engines: for a tiled operation, its loads and stores. For `read` and "
       "`write`, by the core.",
       [](const OperationResult& op, std::size_t) { return op.bytes.count(); }},
      {"iteration", "", "Counts `iterations` from 0.",
       [](const OperationResult& op, std::size_t) { return op.iteration; }},
      {"chip", "", "The chip that ran it. Chips that do the same work list it once.",
       [](const OperationResult& op, std::size_t) { return op.chip; }},
      {"lower_bound_ns", "ns",
       "No mapping could bring `start_ns` and `end_ns` closer than this. Weights that fit on chip "
       "count as loaded before the start.",
       [](const OperationResult& op, std::size_t) { return to_ns(op.lower_bound.time); }},
      {"lower_bound_by",
       "",
       "The peak that sets it, named as for the run; null if it is 0.",
       [](const OperationResult& op, std::size_t) {
         return op.lower_bound.time == Time{} ? Json() : Json(info(op.lower_bound.peak).name);
       },
       {KeyKind::text}},
      {"read_latency_ns",
       "ns",
       "Only for `read` and `write`: from issue to response.",
       [](const OperationResult& op, std::size_t) {
         return op.accesses ? latency_figures().json(summarise(op.accesses->reads)) : Json();
       },
       {KeyKind::object, {"latency"}}},
      {"write_latency_ns",
       "ns",
       "The same for writes.",
       [](const OperationResult& op, std::size_t) {
         return op.accesses ? latency_figures().json(summarise(op.accesses->writes)) : Json();
       },
       {KeyKind::object, {"latency"}}},
  });
  return table;
}

// These figures end each row. They are computed from an operation and its critical path by part.
const FigureTable<OperationResult, PartTimes>& verdict_figures() {
  static const FigureTable<OperationResult, PartTimes> table({
      {"energy_pj", "pJ",
       "Its arithmetic, each memory's and link's energy by its share of their bytes, and "
       "standing power by its share of all operations' durations. The rows add up to the "
       "run's.",
       [](const OperationResult& op, const PartTimes&) { return op.energy_pj; }},
      {"bottleneck",
       "",
       "The part with the most of its `critical_path_ns`; null if it took no time.",
       [](const OperationResult&, const PartTimes& times) {
         const std::optional<SocPart> part = bottleneck_of(times);
         return part ? Json(info(*part).name) : Json();
       },
       {KeyKind::text}},
      {"bottleneck_cause",
       "",
       "That part's largest cause.",
       [](const OperationResult& op, const PartTimes& times) {
         const std::optional<SocPart> part = bottleneck_of(times);
         return part ? Json(info(op.path.main_cause(*part)).name) : Json();
       },
       {KeyKind::text}},
      {"critical_path_ns.*",
       "ns",
       "From `start_ns` to `end_ns`, split as the run's is. In `ops.csv` they are "
       "`critical_path_PART_ns`.",
       nullptr,
       {KeyKind::open}},
  });
  return table;
}

// Returns verdict_figures() as JSON text that continues an object. It is formatted directly, since
// building it as JSON would cost more than simulating a small operation.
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

}  // namespace

std::vector<Metric> operation_metrics() {
  std::vector<Metric> metrics = operation_figures().metrics();
  std::ranges::copy(verdict_figures().metrics(), std::back_inserter(metrics));
  return metrics;
}

std::string operation_text(const OperationResult& op, std::size_t id) {
  std::string text = json_text(operation_figures().json(op, id));
  return text.insert(text.size() - 1, verdict_members(op));
}

Json operation_columns(const OperationResult& op, std::size_t id) {
  const PartTimes times = op.path.by_part(op.duration());
  Json row;
  operation_figures().add_columns(row, op, id);
  verdict_figures().add_columns(row, op, times);
  for (std::size_t i = 0; i < part_count; ++i) {
    row[fmt::format("critical_path_{}_ns", all_parts[i].name)] = to_ns(times[i]);
  }
  // Scripts may know the other columns by their positions, so these come last.
  for (const char* key :
       {"lower_bound_ns", "lower_bound_by", "critical_path_interconnect_ns", "chip"}) {
    const Json value = row[key];
    row.erase(key);
    row[key] = value;
  }
  return row;
}

}  // namespace millrace
