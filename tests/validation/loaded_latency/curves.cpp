#include "tests/validation/loaded_latency/curves.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {
namespace {

std::string loaded_chase(const LoadCurve& curve, const LoadCurve::Point& point) {
  using nlohmann::json;
  constexpr double line = 64;
  // Several chains meet enough refreshes for a steady mean, and add little load.
  constexpr int chains = 8;
  const double ns = std::min(60'000.0, 60'000 * line / point.gb_s);
  json trace;
  const auto declare = [&trace](const std::string& name, std::uint64_t bytes) {
    trace["tensors"][name] = {{"shape", json::array({bytes})}, {"dtype", "i8"}, {"in", "dram"}};
    return name;
  };
  // The chase ends before the streams do.
  trace["ops"].push_back({{"op", "read"},
                          {"tensor", declare("chain", 1U << 28U)},
                          {"pattern", "dependent"},
                          {"in_flight", chains},
                          {"count", static_cast<int>(0.8 * chains * ns / point.latency_ns)}});
  const auto streams = static_cast<double>(curve.cores - 1);
  const double writes = static_cast<double>(curve.write_percent) / 100;
  for (std::uint64_t core = 1; core < curve.cores; ++core) {
    for (const auto& [op, share] : {std::pair("read", 1 - writes), {"write", writes}}) {
      const double gb_s = point.gb_s * share / streams;
      if (gb_s == 0) continue;
      const double start_ns = line / gb_s * static_cast<double>(core - 1) / streams;
      trace["ops"].push_back({{"op", op},
                              {"tensor", declare(fmt::format("{}{}", op, core), 10'000'000)},
                              {"core", core},
                              {"count", std::max(1, static_cast<int>(gb_s * ns / line))},
                              {"in_flight", 64},
                              {"rate", fmt::format("{:.0f} B/s", gb_s * 1e9)},
                              {"not_before", fmt::format("{:.0f} ns", start_ns)}});
    }
  }
  return trace.dump();
}

}  // namespace

double LoadCurve::simulate(const Point& point) const {
  const auto result = nlohmann::json::parse(
      result_of({"generic", scratch_json(loaded_chase(*this, point)), "--exact",
                 "--set=dram.device=" + device, fmt::format("--set=dram.channels={}", channels),
                 fmt::format("--set=cores.count={}", cores)}));
  return result.at("requesters").at("core0.accesses").at("read_latency_ns").at("mean");
}

std::vector<LoadCurve> read_load_curves() {
  std::ifstream lines(source_path("tests/validation/loaded_latency/curves.csv"));
  std::vector<LoadCurve> curves;
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.starts_with('#')) continue;
    std::vector<std::string> cells;
    boost::split(cells, line, [](char letter) { return letter == ','; });
    if (cells[0] == "curve") {
      curves.push_back({cells.at(1), cells.at(2), std::stoull(cells.at(3)),
                        std::stoull(cells.at(4)), std::stoull(cells.at(5))});
    } else {
      curves.at(curves.size() - 1).points.push_back({std::stod(cells[0]), std::stod(cells.at(1))});
    }
  }
  if (curves.empty()) throw std::runtime_error("there are no curves of loaded latency");
  return curves;
}

}  // namespace millrace::test
