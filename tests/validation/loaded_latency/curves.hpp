#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace millrace::test {

// Latency against bandwidth on a real machine: one core chases pointers while the others stream.
struct LoadCurve {
  struct Point {
    double gb_s, latency_ns;
  };

  std::string machine, device;
  std::uint64_t channels, cores, write_percent;
  std::vector<Point> points;  // The first is that of an idle machine.

  // Returns the chase's latency at that load, on `generic` with this machine's DRAM.
  double simulate(const Point& point) const;
};

std::vector<LoadCurve> read_load_curves();

// The mean error of each curve stays below this many percent.
inline constexpr double load_curve_target = 20;

}  // namespace millrace::test
