// Prints the table of the compiler's plans against forced ones in docs/validation.md.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/io/process/children.hpp"
#include "tests/validation/mapping_cases.hpp"

namespace millrace::test {
namespace {

// Each job gives a share, a blank and what to list about it.
std::vector<double> shares_of(std::uint64_t first, std::size_t count, bool lists_cases,
                              const std::function<std::string(const MappingCase&)>& job) {
  const std::vector<ChildOutcome> outcomes =
      run_in_children(count, [&](std::size_t i) { return job(MappingCase(first + i)); });
  std::vector<double> shares;
  for (const ChildOutcome& outcome : outcomes) {
    const std::string name = MappingCase(first + shares.size()).text();
    if (!outcome.succeeded) throw std::runtime_error(name + ": " + outcome.output);
    std::size_t length = 0;
    shares.push_back(std::stod(outcome.output, &length));
    if (lists_cases)
      fmt::print("    {:+6.1f}% {}:{}\n", 100 * shares.back(), name, outcome.output.substr(length));
  }
  return shares;
}

// Returns whether every target is met.
bool print_mapping_table(std::uint64_t first, bool lists_cases) {
  constexpr std::size_t forced_plans = 50;
  constexpr std::size_t series = 60;
  const std::vector<double> regrets =
      shares_of(first, 40, lists_cases, [](const MappingCase& drawn) {
        const Regret regret = regret_of(drawn, forced_plans);
        return fmt::format("{} {}", regret.share, regret.best_plan);
      });
  const auto worst_of_series = [&](GrowthSeries (*series_of)(const MappingCase&)) {
    return std::ranges::max(shares_of(first, series, lists_cases, [&](const MappingCase& drawn) {
      const auto [key, values, times_ns, worst_step] = series_of(drawn);
      return fmt::format("{} {} {} take {:.0f} ns", worst_step, key, fmt::join(values, " "),
                         fmt::join(times_ns, " "));
    }));
  };
  const double worst_step = worst_of_series(growth_of);
  const double worst_flip = worst_of_series(flips_of);

  // A default that beats every forced plan counts as equal to the best.
  const auto add_loss = [](double sum, double share) { return sum + std::max(share, 0.0); };
  const double mean = std::accumulate(regrets.begin(), regrets.end(), 0.0, add_loss) /
                      static_cast<double>(regrets.size());
  const double worst = std::ranges::max(regrets);

  fmt::print(
      "| Figure | Target | Measured |\n|---|--:|--:|\n"
      "| Slower than the best of {} forced plans, mean of {} products | 3% | {:.1f}% |\n"
      "| The same, worst | 10% | {:.1f}% |\n"
      "| Slower on more hardware, worst step of {} series | 5% | {:.1f}% |\n"
      "| Slower by another plan after a nanosecond of latency, worst | 5% | {:.1f}% |\n",
      forced_plans, regrets.size(), 100 * mean, 100 * worst, series, 100 * worst_step,
      100 * worst_flip);
  return mean <= 0.03 && worst <= 0.1 && std::max(worst_step, worst_flip) <= 0.05;
}

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) try {
  std::vector<std::string> words(argv + 1, argv + argc);
  const bool lists_cases = std::erase(words, "--cases") != 0;
  if (words.size() > 1 ||
      (!words.empty() && words[0].find_first_not_of("0123456789") != std::string::npos))
    throw std::invalid_argument("usage: scripts/validate --mapping [--cases] [FIRST_SEED]");
  return millrace::test::print_mapping_table(words.empty() ? 0 : std::stoull(words[0]), lists_cases)
             ? 0
             : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
