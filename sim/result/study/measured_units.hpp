#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace millrace {

// A unit in which a figure was measured, set against the one that results use for such figures.
struct MeasuredUnit {
  std::string name;    // as people write it, such as "GB/s"
  std::string suffix;  // which the names of metrics of this kind have, such as "_gb_s"
  double size;         // in the unit of those metrics
};

// Knows times, cycles, sizes, bandwidths, energies, powers and areas, in any letter case.
std::optional<MeasuredUnit> find_measured_unit(const std::string& name);

// Returns the unit that a metric's path states, as "memories.dram.read_latency_ns.p99" does.
std::optional<MeasuredUnit> unit_of_metric(const std::string& metric);

// A name without the unit at its end: "time_us", "Time (us)" and "time [us]" have the same.
struct NameAndUnit {
  std::string name;
  std::string unit;
  bool is_bracketed = false;
};
NameAndUnit split_unit(const std::string& text);

}  // namespace millrace
