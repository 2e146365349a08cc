#include "sim/report/study/bench_report.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/io/errors.hpp"
#include "sim/io/files/csv.hpp"
#include "sim/io/format.hpp"
#include "sim/io/json/document.hpp"
#include "sim/report/study/bench_picture.hpp"
#include "sim/result/result_files.hpp"
#include "sim/result/study/bench_figures.hpp"

namespace millrace {

std::string summary_of(const Config& config, const std::vector<BenchResult>& results) {
  Table table({"Benchmark", "memory", "point", "GB/s", "peak", "of peak", "latency ns", "p99",
               "time", "fairness", "limited by"},
              3);
  table.align_left(10);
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
                  figures->fairness == 1 ? "" : fmt::format("{:.2f}", figures->fairness),
                  limit_text(*figures)});
    }
    table.add(std::move(row));
  }
  return fmt::format("The memory system of {}\n", printable(config.name)) +
         memory_picture(results) + table.text();
}

void write_json(std::ostream& out, const Config& config, const std::vector<BenchResult>& results) {
  Json json{{"version", 1},
            {"program", program_version()},
            {"config", *config.resolved},
            {"benchmarks", Json::array()}};
  for (const BenchResult& result : results)
    json["benchmarks"].push_back(bench_figures().json(result));
  write_document(out, json);
}

void write_csv(std::ostream& out, const std::vector<BenchResult>& results) {
  write_csv_header(out, bench_figures().json({}));
  for (const BenchResult& result : results) write_csv_row(out, bench_figures().json(result));
}

}  // namespace millrace
