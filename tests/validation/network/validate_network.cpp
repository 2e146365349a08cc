// Prints the tables of docs/validation.md that are about the network on chip.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <set>
#include <stdexcept>

#include "tests/support/errors.hpp"
#include "tests/validation/network/booksim_cases.hpp"
#include "tests/validation/network/wormhole_cases.hpp"

namespace millrace::test {
namespace {

std::string mean_and_worst(const Errors& errors) {
  return fmt::format("{:.1f}% ({:.1f}%)", errors.mean(), errors.worst());
}

void list_case(const std::string& name, double simulated, double reference) {
  fmt::print("    {:76} {:11.1f} against {:11.1f} {:+6.1f}%\n", name, simulated, reference,
             (simulated / reference - 1) * 100);
}

// Each of these returns whether its targets are met.
bool compare_with_booksim(bool lists_cases) {
  using ByLoad = std::array<Errors, 3>;
  ByLoad all;
  ByLoad shallow;
  ByLoad others;
  fmt::print("### Against BookSim\n\n");
  for (const BookSimCase& each : read_booksim_cases()) {
    for (std::size_t i = 0; i < each.loads.size(); ++i) {
      const double latency = each.simulate(each.loads[i]);
      for (ByLoad* group : {&all, each.has_shallow_buffers() ? &shallow : &others})
        (*group)[i].add(latency, each.loads[i].latency);
      const ReferenceRow& row = each.row;
      if (lists_cases) {
        list_case(
            fmt::format("{} {} {}, {}, {} flits, at {}%", row.at("id"), row.at("topology"),
                        row.at("router"), row.at("pattern"), row.at("packet_flits"), 25 * (i + 1)),
            latency, each.loads[i].latency);
      }
    }
  }
  const bool met = all[0].mean() <= 5 && all[1].mean() <= 5 && all[2].mean() <= 10;
  fmt::print(
      "| Mean latency | Cases | Error at 25% load, mean (worst) | at 50% | at 75% | Target "
      "|\n|---|--:|--:|--:|--:|---|\n");
  const auto print = [](const char* title, const ByLoad& errors, const std::string& target) {
    fmt::print("| {} | {} | {} | {} | {} | {} |\n", title, errors[0].count(),
               mean_and_worst(errors[0]), mean_and_worst(errors[1]), mean_and_worst(errors[2]),
               target);
  };
  print("Packets that are longer than the buffers of their virtual channels", shallow, "");
  print("The others", others, "");
  print("All", all, fmt::format("5%, 5% and 10% on average: {}", met ? "met" : "MISSED"));
  return met;
}

bool print_group(const std::string& title, const std::vector<WormholeCase>& cases, double target) {
  Errors errors;
  for (const WormholeCase& each : cases) errors.add(each.simulated, each.measured);
  const bool met = target == 0 || errors.mean() <= target;
  fmt::print("| {} | {} | {} | {} |\n", title, errors.count(), mean_and_worst(errors),
             target == 0 ? "" : fmt::format("{}% on average: {}", target, met ? "met" : "MISSED"));
  return met;
}

bool compare_with_wormhole(bool is_quick, bool lists_cases) {
  fmt::print("\n### Against Wormhole\n\n");
  const std::vector<WormholeCase> transfers = compare_wormhole_transfers(is_quick);
  const std::vector<WormholeCase> traces = compare_wormhole_traces();
  std::map<std::string, std::vector<WormholeCase>> groups;
  for (const WormholeCase& each : transfers) groups[each.group].push_back(each);
  for (const auto* cases : {&transfers, &traces}) {
    for (const auto& [group, name, simulated, measured] : *cases) {
      if (lists_cases) list_case(fmt::format("{}: {}", group, name), simulated, measured);
    }
  }
  fmt::print("| Time of | Cases | Error, mean (worst) | Target |\n|---|--:|--:|---|\n");
  for (const auto& [title, cases] : groups) print_group(title, cases, 0);
  const bool met = print_group("All transfers of one core", transfers, 5);
  return print_group(traces.front().group, traces, 3.4) && met;
}

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) try {
  using namespace millrace::test;
  std::set<std::string> flags(argv + 1, argv + argc);
  const bool lists_cases = flags.erase("--cases") != 0;
  const bool is_quick = flags.erase("--quick") != 0;
  if (!flags.empty())
    throw std::invalid_argument("usage: scripts/validate --network [--cases] [--quick]");
  const bool met = compare_with_booksim(lists_cases);
  return compare_with_wormhole(is_quick, lists_cases) && met ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
