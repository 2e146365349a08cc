#pragma once

#include <filesystem>

#include "sim/result/study/study_result.hpp"

namespace millrace {

bool is_bench_results(const Node& document);
// Reads the file of `bench --json`, or the folder of `bench --out`. Returns nothing if the path is
// neither, and leaves a pipe unread.
std::optional<Node> find_bench_results(const std::filesystem::path& path);

// Returns the benchmarks' points as those of a study. Each has its id as its workload, and what it
// measured as its metrics.
StudyResult bench_points_in(const Node& document);

}  // namespace millrace
