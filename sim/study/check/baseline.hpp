#pragma once

#include <filesystem>
#include <map>

#include "sim/study/study.hpp"

namespace millrace {

// A baseline maps each point's label to its metrics. Metrics that are 0 are left out. A point that
// was sampled also has the readings of their spread.
using Baseline = std::map<std::string, Readings>;

// A baseline records the metrics that match these patterns, and those that the study names.
extern const std::vector<std::string> baseline_metrics;
// A baseline holds this key for each exact point. It is text, so no tolerance lets an exact point
// pass for a default one.
inline constexpr std::string_view exact_mark = "config.simulation.exact";

// Returns a study without points, whose metrics are those that are checked of a benchmark.
Study bench_study();

// Makes a baseline of the points that did not fail.
Baseline baseline_of(const Study& study, const StudyResult& result);

// Returns the number of samples that the baseline was recorded with.
std::size_t samples_of(const Baseline& baseline);

// The results of `bench` serve as a baseline too.
Baseline read_baseline(const std::filesystem::path& file);
// Reads a baseline that is about to be replaced, and so may be absent or damaged. Throws if it is a
// file of another kind. This read does not make it an input of the command.
Baseline read_old_baseline(const std::filesystem::path& file);
void write_baseline(std::ostream& out, const Baseline& baseline);

}  // namespace millrace
