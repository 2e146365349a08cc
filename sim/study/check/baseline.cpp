#include "sim/study/check/baseline.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/file_guard.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/io/json/json_text.hpp"
#include "sim/result/study/bench_file.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

Baseline baseline_in(const Node& document) {
  check_version(document);
  if (!document.is_object() || !document.find("points")) {
    document.fail("this is not a baseline; it has no 'points'");
  }
  document.allow_only({"version", "points"});
  Baseline baseline;
  for (const Node& point : document.at("points").members()) {
    Readings& metrics = baseline[point.key()];
    for (const Node& value : point.members()) {
      // Of the metrics that a study adds, some are text.
      const bool may_be_text = value.is_text() && !matches_any(baseline_metrics, value.key());
      if (!value.is_number() && !may_be_text) value.expected("a number, without quotes");
      metrics.push_back(flatten(value, value.key())[0]);
    }
  }
  return baseline;
}

std::string literal_of(const MetricValue& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return exact_text(value);
  return json_text(*text);
}

}  // namespace

const std::vector<std::string> baseline_metrics{"time_ns",
                                                "iterations_per_s",
                                                "energy_pj",
                                                "macs",
                                                "memories.*.read_bytes",
                                                "memories.*.write_bytes",
                                                "memories.*_latency_ns.mean",
                                                "memories.*.read_latency_ns.p99",
                                                "ops.*.duration_ns"};

Study bench_study() {
  return {.metrics = {"bandwidth_gb_s", "latency_ns", "p99_latency_ns"}};
}

Baseline baseline_of(const Study& study, const StudyResult& result) {
  const auto is_recorded = [&study](const std::string& path) {
    return !path.starts_with(spread_prefix) &&
           (matches_any(baseline_metrics, path) || matches_any(study.metrics, path));
  };
  Baseline baseline;
  for (const PointResult& point : result.points) {
    if (!point.ok()) continue;
    Readings& metrics = baseline[point.label()];
    std::ranges::copy_if(point.metrics, std::back_inserter(metrics), [&](const Reading& metric) {
      if (metric.path == exact_mark && metric.value == MetricValue("true")) return true;
      return metric.value != MetricValue(0.0) && is_recorded(metric.path);
    });
    Spread spread = point.spread;
    std::erase_if(spread.ranges, [&](const auto& each) { return !is_recorded(each.first); });
    std::ranges::move(readings_of(spread), std::back_inserter(metrics));
    std::ranges::sort(metrics, {}, &Reading::path);
  }
  return baseline;
}

std::size_t samples_of(const Baseline& baseline) {
  return baseline.empty() ? 1 : spread_in(baseline.begin()->second).samples;
}

Baseline read_baseline(const fs::path& file) {
  if (const std::optional<Node> bench = find_bench_results(file))
    return baseline_of(bench_study(), bench_points_in(*bench));
  std::error_code error;
  if (!fs::exists(file, error) && !error) {
    throw InputError(file.string(), "there is no such baseline; --update writes it");
  }
  return baseline_in(read_document(file));
}

Baseline read_old_baseline(const fs::path& file) {
  std::error_code ignored;
  if (!fs::is_regular_file(file, ignored)) return {};
  const FileGuard::Pause own_output;
  const std::string text{TextFile(file).rest()};
  std::optional<Node> document;
  try {
    document.emplace(parse_json(text, file.string()), file.string());
  } catch (const InputError&) {
    // A baseline that a merge or a full disk has damaged still shows what it was.
    if (text.find_first_not_of(" \t\r\n") == std::string::npos || text.starts_with("<<<<<<<") ||
        text.find("\"points\"") != std::string::npos) {
      return {};
    }
    throw InputError(file.string(),
                     "this is not a baseline, and --update would replace it; name another file, or "
                     "delete this one");
  }
  return document->json().empty() ? Baseline() : baseline_in(*document);
}

void write_baseline(std::ostream& out, const Baseline& baseline) {
  out << "{\n  \"version\": 1,\n  \"points\": {";
  const char* before_point = "\n    ";
  for (const auto& [label, metrics] : baseline) {
    out << std::exchange(before_point, ",\n    ") << literal_of(label) << ": {";
    const char* before_metric = "\n      ";
    for (const auto& [path, value] : metrics) {
      out << std::exchange(before_metric, ",\n      ") << literal_of(path) << ": "
          << literal_of(value);
    }
    out << "\n    }";
  }
  out << "\n  }\n}\n";
}

}  // namespace millrace
