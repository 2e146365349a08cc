#include <algorithm>

#include "tests/support/testing.hpp"
#include "tests/validation/shortcut_cases.hpp"

namespace millrace::test {
namespace {

// This one misses the target for latencies, as docs/validation.md says. It must not get much worse.
constexpr std::string_view missing_latencies = "generic chain.json";

TEST_CASE(
    "shortcuts: default settings give the figures of --exact, also where work only seems steady") {
  const std::vector<ShortcutComparison> runs =
      compare_with_exact(sample_of_shortcut_cases(), false);
  for (const ShortcutComparison& run : runs) {
    for (std::size_t i = 0; i < held_figures.size(); ++i) {
      INFO(run.name << ": " << held_figures.at(i).name);
      const bool is_known_miss =
          held_figures.at(i).name.find("latency") != std::string_view::npos &&
          run.name == missing_latencies;
      CHECK(run.by_default.percent.at(i) <= (is_known_miss ? 25 : held_figures.at(i).tolerance));
    }
  }
  // The figures would also agree if nothing were ever left out.
  CHECK(std::ranges::count_if(runs, [](const ShortcutComparison& run) {
          return run.by_default.detailed_share < 0.7;
        }) >= 4);
}

}  // namespace
}  // namespace millrace::test
