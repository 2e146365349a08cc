// Prints the table of default settings against --exact in docs/validation.md.

#include <fmt/format.h>

#include <algorithm>

#include "tests/validation/shortcut_cases.hpp"

namespace millrace::test {
namespace {

using Comparisons = std::vector<ShortcutComparison>;

struct Spread {
  Spread(const Comparisons& runs, Deviation ShortcutComparison::* side, std::size_t figure) {
    for (const ShortcutComparison& run : runs) {
      const double percent = (run.*side).percent.at(figure);
      mean += percent / static_cast<double>(runs.size());
      worst = std::max(worst, percent);
      if (percent > held_figures.at(figure).tolerance) ++beyond;
    }
  }

  std::string cells() const { return fmt::format("{:.2f}% | {:.1f}% | {}", mean, worst, beyond); }

  double mean = 0, worst = 0;
  std::size_t beyond = 0;
};

void list_runs(const Comparisons& runs) {
  for (const auto& [name, by_default, nudged] : runs) {
    fmt::print("    {}\n      {:4.0f}% in full {:5.1f}\n      1 ns later    {:5.1f}\n", name,
               100 * by_default.detailed_share, fmt::join(by_default.percent, " "),
               fmt::join(nudged.percent, " "));
  }
  fmt::print("\n");
}

// Returns whether every target is met.
bool print_table(const Comparisons& runs) {
  constexpr double mean_time_tolerance = 1;
  const auto is_shortened = [](const ShortcutComparison& run) {
    return run.by_default.detailed_share < 1;
  };
  fmt::print(
      "Of these {} runs, {} are fast-forwarded in part.\n\n"
      "| Figure | Target | Default: mean | worst | runs beyond | 1 ns later: mean | worst | runs "
      "beyond |\n"
      "|---|--:|--:|--:|--:|--:|--:|--:|\n",
      runs.size(), std::ranges::count_if(runs, is_shortened));
  bool is_met = Spread(runs, &ShortcutComparison::by_default, 0).mean <= mean_time_tolerance;
  for (std::size_t i = 0; i < held_figures.size(); ++i) {
    const Spread by_default(runs, &ShortcutComparison::by_default, i);
    is_met = is_met && by_default.beyond == 0;
    fmt::print("| {} | {}% | {} | {} |\n", held_figures.at(i).name, held_figures.at(i).tolerance,
               by_default.cells(), Spread(runs, &ShortcutComparison::nudged, i).cells());
  }
  return is_met;
}

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) try {
  using namespace millrace::test;
  const bool lists_cases = argc == 2 && std::string_view(argv[1]) == "--cases";
  if (argc > 1 && !lists_cases)
    throw std::invalid_argument("usage: scripts/validate --shortcuts [--cases]");
  const Comparisons runs = compare_with_exact(all_shortcut_cases(), true);
  if (lists_cases) list_runs(runs);
  return print_table(runs) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
