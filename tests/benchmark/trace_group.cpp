// Address traces, against cycle-accurate DRAM simulators.

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "sim/io/format.hpp"
#include "tests/benchmark/groups.hpp"
#include "tests/benchmark/peers.hpp"

namespace millrace::test {
namespace {

// Thousands of requests for each CPU-second, on a shared AMD EPYC, the best of up to three runs:
// DRAMsim3 2981759, Ramulator 2.1 (c5b1c3a) and DRAMSys 5.1.
struct Recorded {
  double dramsim3, ramulator, dramsys;
};

struct TraceCase {
  const char* device;
  std::uint64_t channels;
  const char* pattern;
  double load;
  Recorded recorded;
};

constexpr std::array<TraceCase, 8> cases{{
    {"ddr4-3200", 1, "stream-read", 0, {192, 193, 465}},
    {"ddr4-3200", 1, "stream-read", 0.1, {122, 446, 488}},
    {"ddr4-3200", 1, "random-read", 0, {77, 122, 125}},
    {"ddr4-3200", 1, "random-read", 0.1, {107, 258, 273}},
    {"hbm2-2000", 8, "stream-read", 0, {429, 414, 347}},
    {"hbm2-2000", 8, "stream-read", 0.1, {185, 578, 340}},
    {"hbm2-2000", 8, "random-read", 0, {98, 158, 73}},
    {"hbm2-2000", 8, "random-read", 0.1, {144, 215, 134}},
}};

struct PeerRate {
  std::string name;
  double recorded;
  std::optional<double> measured;

  double rate() const { return measured.value_or(recorded); }
};

double rate_of(const TraceWork& work, const Cost& cost) {
  return static_cast<double>(work.requests) / 1e3 / cost.seconds;
}

Cost own_cost(const Setup& setup, const TraceWork& work) {
  const Command arguments = work.arguments();
  const double done = dram_traffic(run_once(setup.json_command(arguments)).output).packets;
  if (done != static_cast<double>(work.requests)) {
    throw std::runtime_error(
        fmt::format("{} completed {} of {} reads", setup.program, done, work.requests));
  }
  return setup.cost_of(arguments);
}

std::vector<PeerRate> peer_rates(const Setup& setup, const TraceWork& work,
                                 const Recorded& recorded) {
  const auto measure = [&](const std::string& program, const auto& run) {
    return program.empty() ? std::nullopt : std::optional(rate_of(work, run(setup, work)));
  };
  return {{"DRAMsim3", recorded.dramsim3, measure(setup.dramsim3, run_dramsim3)},
          {"Ramulator", recorded.ramulator, measure(setup.ramulator, run_ramulator)},
          {"DRAMSys", recorded.dramsys, measure(setup.dramsys, run_dramsys)}};
}

std::string note_on_peers(const Setup& setup) {
  const auto not_run =
      std::ranges::count(std::array{setup.dramsim3, setup.ramulator, setup.dramsys}, "");
  if (not_run == 0) return "All three were run beside Millrace.";
  return fmt::format("{} figures were recorded at another time, on a shared AMD EPYC.",
                     not_run == 3 ? "No peer was run: their" : "Not all were run: the others'");
}

}  // namespace

BenchmarkTable measure_traces(const Setup& setup) {
  BenchmarkTable table{
      "Address traces",
      fmt::format(
          "Thousands of requests for each CPU-second, over {} reads, with parsing. Light is "
          "10% of the pin rate. The reference is the fastest of DRAMsim3, Ramulator 2.1 and "
          "DRAMSys. {}",
          grouped(setup.trace_requests), note_on_peers(setup))};
  std::vector<BenchmarkRow> against_each;
  std::vector<double> ratios;
  for (const auto& [device, channels, pattern, load, recorded] : cases) {
    const TraceWork work{device, channels, pattern, load, setup.trace_requests};
    const std::string name = fmt::format("`{}` x {}, {}, {}", device, channels, pattern,
                                         load == 0 ? "saturated" : "light");
    const Cost cost = own_cost(setup, work);
    const double own = rate_of(work, cost);
    const std::vector<PeerRate> peers = peer_rates(setup, work, recorded);
    const PeerRate& fastest = *std::ranges::max_element(peers, {}, &PeerRate::rate);
    ratios.push_back(own / fastest.rate());
    table.rows.push_back({name, fmt::format("{:.0f} ({})", own, text_of(cost)),
                          fmt::format("{:.0f} ({})", fastest.rate(),
                                      source_of(fastest.name, fastest.measured.has_value())),
                          ratios.back()});
    for (const PeerRate& peer : peers) {
      if (!peer.measured) continue;
      against_each.push_back(
          {fmt::format("Against {}: {}", peer.name, name), fmt::format("{:.0f}", own),
           fmt::format("{:.0f} (this run; {:.0f} recorded)", *peer.measured, peer.recorded),
           own / *peer.measured});
    }
  }

  double mean = 1;
  for (const double ratio : ratios) mean *= std::pow(ratio, 1.0 / cases.size());
  const double least = std::ranges::min(ratios);
  table.rows.push_back({.work = "**Geometric mean**", .ratio = mean, .target = at_least(mean, 10)});
  table.rows.push_back({.work = "**Least**", .ratio = least, .target = at_least(least, 5)});
  std::ranges::stable_sort(against_each, {}, &BenchmarkRow::work);
  table.rows.insert(table.rows.end(), against_each.begin(), against_each.end());
  return table;
}

}  // namespace millrace::test
