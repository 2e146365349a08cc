#pragma once

#include <ostream>
#include <vector>

namespace millrace {

struct BenchResult;
struct Comparison;
struct Config;
struct MetricGroup;
struct Recording;
struct Result;
struct StudyResult;

// These write the report.html of each command.
void write_run_page(std::ostream& out, const Config& config, const Result& result,
                    const Recording& recording);
void write_bench_page(std::ostream& out, const Config& config,
                      const std::vector<BenchResult>& results);
void write_sweep_page(std::ostream& out, const StudyResult& result,
                      const std::vector<MetricGroup>& metrics);
void write_compare_page(std::ostream& out, const Comparison& comparison,
                        const std::vector<MetricGroup>& metrics);

}  // namespace millrace
