// Prints the tables of docs/validation.md.

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <systemc>

#include "tests/models/dram/batch_comparison.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/validation/dram_cases.hpp"
#include "tests/validation/loaded_latency/curves.hpp"
#include "tests/validation/pcie_cases.hpp"

namespace millrace::test {
namespace {

std::string cells(const Errors& errors) {
  return fmt::format("{} | {:.2f}% | {:.2f}%", errors.count(), errors.mean(), errors.worst());
}

// Returns whether every setup met its targets.
bool compare_with_peers(const std::string& title, const std::string& file, bool list_cases) {
  fmt::print("### {}\n\n", title);
  std::string table =
      "| Setup | Peer | Saturated cases | Bandwidth error, mean | worst | Lighter cases | Latency "
      "error, mean | worst | Targets |\n|---|---|--:|--:|--:|--:|--:|--:|---|\n";
  bool all_met = true;
  for (const DramSetup& setup : read_dram_setups(file)) {
    DramScore score;
    for (const DramCase& known : setup.cases) {
      const double simulated = setup.simulate(known);
      score.add(known, simulated);
      if (!list_cases) continue;
      fmt::print("    {:28} {:56} {:8.2f} against {:8.2f} {:4} {:+6.2f}%\n", setup.name,
                 known.pattern, simulated, known.reference(), known.saturated() ? "GB/s" : "ns",
                 (simulated / known.reference() - 1) * 100);
    }
    const bool met = score.meets_targets(setup.peer);
    all_met &= met;
    table += fmt::format("| {} | {} | {} | {} | {} |\n", setup.name, setup.peer,
                         cells(score.bandwidth), cells(score.latency), met ? "met" : "MISSED");
  }
  fmt::print("{}{}\n", list_cases ? "\n" : "", table);
  return all_met;
}

bool compare_units_with_bursts() {
  fmt::print(
      "### Burst batches against single bursts\n\n"
      "| Device | Cases | Time error, mean | worst | Targets |\n|---|--:|--:|--:|---|\n");
  bool all_met = true;
  for (const char* name : shipped_devices) {
    const Errors errors = batch_errors(name, 8_MiB);
    const bool met = errors.mean() <= 3;
    all_met &= met;
    fmt::print("| {} | {} | {} |\n", name, cells(errors), met ? "met" : "MISSED");
  }
  return all_met;
}

bool compare_with_real_machines(bool list_cases) {
  fmt::print("\n### Loaded latency against real machines\n\n");
  std::string table =
      "| Machine | Device | Writes | Idle ns, measured | simulated | At the highest load | "
      "simulated | Points | Error, mean | worst | Target |\n"
      "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|---|\n";
  bool all_met = true;
  for (const LoadCurve& curve : read_load_curves()) {
    Errors errors;
    std::vector<double> simulated;
    for (const LoadCurve::Point& point : curve.points) {
      errors.add(simulated.emplace_back(curve.simulate(point)), point.latency_ns);
      if (!list_cases) continue;
      fmt::print("    {:16} {:2}% writes {:8.1f} GB/s {:8.1f} against {:8.1f} ns\n", curve.machine,
                 curve.write_percent, point.gb_s, simulated.back(), point.latency_ns);
    }
    const bool met = errors.mean() <= load_curve_target;
    all_met &= met;
    table += fmt::format("| {} | {} x {} | {}% | {:.0f} | {:.0f} | {:.0f} | {:.0f} | {} | {} |\n",
                         curve.machine, curve.channels, curve.device, curve.write_percent,
                         curve.points.front().latency_ns, simulated.front(),
                         curve.points.back().latency_ns, simulated.back(), cells(errors),
                         met ? "met" : "MISSED");
  }
  fmt::print("{}{}", list_cases ? "\n" : "", table);
  return all_met;
}

bool compare_with_pcie_bench(bool list_cases) {
  fmt::print("\n### Against pcie-bench\n\n");
  std::string table = "| Figure | Cases | Error, mean | worst | Target |\n|---|--:|--:|--:|---|\n";
  bool all_met = true;
  for (const PcieGroup& group : compare_pcie()) {
    for (const auto& [name, simulated, reference] : group.cases) {
      if (!list_cases) break;
      fmt::print("    {:44} {:44} {:8.2f} against {:8.2f} {:+6.2f}%\n", group.title, name,
                 simulated, reference, (simulated / reference - 1) * 100);
    }
    all_met &= group.meets_target();
    const std::string target =
        fmt::format("{}% {}: {}", std::max(group.mean_target, group.worst_target),
                    group.mean_target > 0 ? "on average" : "in every case",
                    group.meets_target() ? "met" : "MISSED");
    table += fmt::format("| {} | {} | {} |\n", group.title, cells(group.errors()), target);
  }
  fmt::print("{}{}", list_cases ? "\n" : "", table);
  return all_met;
}

}  // namespace
}  // namespace millrace::test

int sc_main(int argc, char** argv) try {
  using namespace millrace::test;
  const bool list_cases = argc == 2 && std::string_view(argv[1]) == "--cases";
  if (argc > 1 && !list_cases) throw std::invalid_argument("usage: scripts/validate [--cases]");
  bool met = compare_with_peers("The shipped devices", "dram_reference.csv", list_cases);
  met &= compare_with_peers("Other speed grades, queues and patterns", "dram_other_grades.csv",
                            list_cases);
  met &= compare_units_with_bursts();
  met &= compare_with_real_machines(list_cases);
  met &= compare_with_pcie_bench(list_cases);
  return met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}

int main(int argc, char** argv) {
  setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 1);
  return sc_core::sc_elab_and_sim(argc, argv);
}
