#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

// Where a row's reference comes from.
enum class ReferenceKind { measured, published_arithmetic, simulation, unstated, own_formula };
inline const std::vector<std::string_view> reference_kind_names{
    "measured", "published arithmetic", "another simulator", "measured or simulated",
    "the model's own formula"};

// What to simulate, on whichever machine: a workload, or else a point of `bench`.
struct Experiment {
  std::string workload;
  std::string bench;
  std::vector<std::string> params;    // Each is NAME=VALUE.
  std::vector<std::string> settings;  // Each is KEY=VALUE.

  auto operator<=>(const Experiment&) const = default;
};

// A figure of an experiment: `scale` times its metric or, with `inverse`, `scale` over it.
struct Probe {
  Experiment experiment;
  std::string metric;
  double scale = 1;
  bool inverse = false;
};

// One figure of a real chip, and the simulation that stands for it.
struct Measurement {
  std::string name;
  std::string group;
  std::string where;  // Errors name this place in its file.
  Probe probe;
  double measured = 0;
  std::string unit;
  // If the row is relative to another, `base` is that row's probe and `measured` is the ratio.
  std::string relative_to;
  std::optional<Probe> base;
  ReferenceKind kind = ReferenceKind::measured;
  bool fitted = false;
  bool slow = false;
  std::optional<double> tolerance;

  // Tells whether a pattern, in which * stands for any text, matches the name or the group.
  bool matches_any(const std::vector<std::string>& patterns) const;
};

struct Measurements {
  std::string chip;
  std::string config;  // This is a preset's name, or a path from the working folder.
  std::optional<std::filesystem::path> pins;
  std::vector<Measurement> rows;
};

// The flags that complete a file of measurements, or choose among its rows.
struct MeasurementFlags {
  std::string config;
  std::string workload;
  std::vector<std::string> params;
  std::vector<std::string> columns;
  std::vector<std::string> rows;
  std::vector<std::string> skipped;
  bool quick = false;
};

// Reads a JSON file of rows, a CSV file, or the JSON that `bench` wrote.
Measurements read_measurements(const std::filesystem::path& file,
                               const MeasurementFlags& flags = {});

// Throws at the first of the flag's patterns that matches no row.
void check_patterns(const std::vector<Measurement>& rows, const std::string& flag,
                    const std::vector<std::string>& patterns);

}  // namespace millrace
