#include "sim/result/study/bench_file.hpp"

#include <fmt/core.h>

#include <set>

#include "sim/io/json/json_file.hpp"

namespace millrace {

bool is_bench_results(const Node& document) {
  return document.is_object() && document.find("benchmarks");
}

std::optional<Node> find_bench_results(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path file = fs::is_directory(path, ignored) ? path / "bench.json" : path;
  if (!fs::is_regular_file(file, ignored)) return std::nullopt;
  const Node document = read_document(file);
  return is_bench_results(document) ? std::optional(document) : std::nullopt;
}

StudyResult bench_points_in(const Node& document) {
  check_version(document);
  StudyResult result{.name = "bench",
                     .metrics = {"time_ns", "bandwidth_gb_s", "peak_gb_s", "latency_ns",
                                 "p99_latency_ns", "fairness"}};
  std::set<std::string> ids;
  for (const Node& entry : document.at("benchmarks").items()) {
    PointResult& point = result.points.emplace_back();
    point.workload = fmt::format("{}/{}/{}", entry.at("name").text(), entry.at("memory").text(),
                                 entry.at("point").text());
    if (!ids.insert(point.workload).second) entry.fail(point.workload + " comes twice");
    if (entry.at("status").text() != "ok") {
      point.failure = entry.at("reason").text();
      continue;
    }
    for (const std::string& key : result.metrics)
      point.metrics.push_back({key, static_cast<double>(entry.at(key).number())});
    for (const char* key : {"bottleneck", "bottleneck_cause"}) {
      if (const std::optional<Node> name = entry.find(key))
        point.metrics.push_back({key, name->text()});
    }
  }
  return result;
}

}  // namespace millrace
