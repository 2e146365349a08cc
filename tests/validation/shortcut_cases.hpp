#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::test {

// A figure of a result on which runs are compared, with the most that it may differ, in percent.
struct HeldFigure {
  std::string_view name;
  double tolerance;
};

constexpr std::array<HeldFigure, 9> held_figures{{{"Time", 3},
                                                  {"Bytes of a memory", 1},
                                                  {"Energy", 3},
                                                  {"Read latency, mean", 10},
                                                  {"Read latency, p50", 10},
                                                  {"Read latency, p99", 10},
                                                  {"Write latency, mean", 10},
                                                  {"Write latency, p50", 10},
                                                  {"Write latency, p99", 10}}};

// How far one run is from the exact one. Each figure is in percent, and for its worst memory.
struct Deviation {
  std::array<double, held_figures.size()> percent{};
  double detailed_share = 1;
};

// Each case is a config, a workload and settings, as tests/validation/shortcuts/cases.json has
// them.
std::vector<std::string> all_shortcut_cases();
std::vector<std::string> sample_of_shortcut_cases();

struct ShortcutComparison {
  std::string name;
  Deviation by_default;
  Deviation nudged;  // This is an exact run whose DRAM answers a nanosecond later.
};

// Without `nudges`, it leaves those runs out.
std::vector<ShortcutComparison> compare_with_exact(const std::vector<std::string>& cases,
                                                   bool nudges);

}  // namespace millrace::test
