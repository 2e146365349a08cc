#include "sim/report/study/bench_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/io/files/csv.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/report/result_files.hpp"

namespace millrace {
namespace {

Json bench_json(const BenchResult& result) {
  const BenchPoint& point = result.point;
  const auto figure = [&result](double BenchFigures::* field) {
    return result.figures ? Json((*result.figures).*field) : Json();
  };
  return {{"name", point.benchmark},
          {"memory", point.memory},
          {"point", point.label},
          {"bandwidth_gb_s", figure(&BenchFigures::bandwidth_gb_s)},
          {"peak_gb_s", point.peak_gb_s},
          {"latency_ns", figure(&BenchFigures::latency_ns)},
          {"p99_latency_ns", figure(&BenchFigures::p99_latency_ns)},
          {"time_ns", figure(&BenchFigures::time_ns)},
          {"fairness", figure(&BenchFigures::fairness)},
          {"status", result.figures ? "ok" : "failed"},
          {"reason", result.failure}};
}

}  // namespace

std::string summary_of(const std::vector<BenchResult>& results) {
  Table table({"Benchmark", "memory", "point", "GB/s", "peak", "of peak", "latency ns", "p99",
               "time", "fairness"},
              3);
  const std::string* last_benchmark = nullptr;
  for (const auto& [point, figures, failure] : results) {
    const bool continues = last_benchmark != nullptr && *last_benchmark == point.benchmark;
    last_benchmark = &point.benchmark;
    Table::Row row{continues ? "" : point.benchmark, point.memory, point.label, "failed"};
    if (figures) {
      row.back() = rounded(figures->bandwidth_gb_s);
      row.insert(row.end(),
                 {rounded(point.peak_gb_s), percent(figures->bandwidth_gb_s, point.peak_gb_s),
                  rounded(figures->latency_ns), rounded(figures->p99_latency_ns),
                  rounded(Time{static_cast<std::uint64_t>(figures->time_ns * 1e3)}),
                  figures->fairness == 1 ? "" : fmt::format("{:.2f}", figures->fairness)});
    }
    table.add(std::move(row));
  }
  return table.text().erase(0, 1);
}

void write_json(std::ostream& out, const Config& config, const std::vector<BenchResult>& results) {
  Json json{{"version", 1},
            {"program", program_version()},
            {"config", *config.resolved},
            {"benchmarks", Json::array()}};
  for (const BenchResult& result : results) json["benchmarks"].push_back(bench_json(result));
  write_document(out, json);
}

void write_csv(std::ostream& out, const std::vector<BenchResult>& results) {
  write_csv_header(out, bench_json({}));
  for (const BenchResult& result : results) write_csv_row(out, bench_json(result));
}

}  // namespace millrace
