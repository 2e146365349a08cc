#include "tests/benchmark/table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/io/format.hpp"

namespace millrace::test {

Target at_least(double ratio, double limit) {
  return {fmt::format("at least {:g}x", limit), ratio >= limit};
}

Target at_most(double ratio, double limit) {
  return {fmt::format("at most {:g}x", limit), ratio <= limit};
}

Target under(double value, double limit, const std::string& unit) {
  return {fmt::format("under {:g} {}", limit, unit), value < limit};
}

bool BenchmarkTable::met() const {
  return std::ranges::all_of(
      rows, [](const BenchmarkRow& row) { return !row.target || row.target->met; });
}

std::string BenchmarkTable::markdown() const {
  std::string text = fmt::format(
      "### {}\n\n{}\n\n| Work | Figure | Reference | Ratio | Target | Result |\n"
      "|---|--:|--:|--:|---|---|\n",
      title, note);
  for (const auto& [work, figure, reference, ratio, target] : rows) {
    const char* verdict = !target ? "" : target->met ? "met" : "MISSED";
    text += fmt::format("| {} | {} | {} | {} | {} | {} |\n", work, figure, reference,
                        ratio ? rounded(*ratio) + "x" : "", target ? target->text : "", verdict);
  }
  return text;
}

std::string text_of(const Cost& cost) {
  const std::string time =
      cost.seconds < 1 ? rounded(cost.seconds * 1e3) + " ms" : rounded(cost.seconds) + " s";
  return fmt::format("{}, {} MiB", time, rounded(cost.mib));
}

std::string source_of(const std::string& peer, bool was_run) {
  return peer + (was_run ? ", this run" : ", recorded");
}

}  // namespace millrace::test
