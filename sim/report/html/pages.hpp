#pragma once

#include <ostream>
#include <string>
#include <vector>

namespace millrace {

struct BenchResult;
struct Comparison;
struct Config;
struct MetricGroup;
struct Recording;
struct Result;
struct StudyResult;

// The KEY=VALUE of a command's `--set` and `--param`, which a page's title names.
struct Overrides {
  std::vector<std::string> settings;
  std::vector<std::string> params;
};

// These write the report.html of each command.
void write_run_page(std::ostream& out, const Config& config, const Result& result,
                    const Recording& recording, const Overrides& overrides);
void write_bench_page(std::ostream& out, const Config& config,
                      const std::vector<BenchResult>& results, const Overrides& overrides);
void write_sweep_page(std::ostream& out, const StudyResult& result,
                      const std::vector<MetricGroup>& metrics, const Overrides& overrides);
void write_compare_page(std::ostream& out, const Comparison& comparison,
                        const std::vector<MetricGroup>& metrics);

}  // namespace millrace
