#include <fmt/format.h>

#include <cmath>

#include "sim/io/format.hpp"
#include "tests/support/errors.hpp"
#include "tests/validation/chip_report.hpp"

namespace millrace::test {
namespace {

std::string figure(double value) {
  return value >= 999.95 ? grouped(std::llround(value)) : fmt::format("{:.4g}", value);
}

std::string mean_of(const Errors& errors) {
  return errors.count() == 0 ? "" : fmt::format("{:.1f}%", errors.mean());
}

// Without a group, of all the chip's rows but those that the model meets by construction.
std::string summary_line(const ChipComparison& chip, const std::optional<std::string>& group) {
  Errors all, unfitted;
  for (const auto& [row, measured, simulated, pinned] : chip.rows) {
    if (group ? row.group != *group : row.kind == ReferenceKind::own_formula) continue;
    all.add(simulated, measured);
    if (!row.fitted) unfitted.add(simulated, measured);
  }
  return fmt::format("| {} | {} | {} | {} | {:.1f}% | {} | {} |\n", chip.name,
                     group.value_or("**all rows**"), all.count(), mean_of(all), all.worst(),
                     unfitted.count(), mean_of(unfitted));
}

std::string row_line(const Comparison& comparison) {
  const ChipRow& row = comparison.row;
  std::vector<std::string> notes;
  if (row.fitted) notes.emplace_back("fitted");
  if (row.kind != ReferenceKind::measured)
    notes.emplace_back(reference_kind_names[static_cast<std::size_t>(row.kind)]);
  if (!comparison.keeps_its_pin()) {
    notes.push_back(fmt::format("MOVED from its pinned error of {:+.1f}%",
                                (*comparison.pinned / comparison.measured - 1) * 100));
  }
  if (!comparison.within_tolerance())
    notes.push_back(fmt::format("MISSED its tolerance of {:g}%", *row.tolerance * 100));
  return fmt::format("| {} | {} | {} | {} | {} | {:+.1f}% | {} |\n", row.group, row.name,
                     figure(comparison.measured), figure(comparison.simulated),
                     row.relative_to.empty() ? row.unit : "times \"" + row.relative_to + "\"",
                     comparison.error() * 100, fmt::join(notes, ", "));
}

}  // namespace

std::string chip_tables(const std::vector<ChipComparison>& chips) {
  std::string text =
      "### Errors by group\n\n| Chip | Group | Rows | Error, mean | worst | Rows not fitted | "
      "Their mean error |\n|---|---|--:|--:|--:|--:|--:|\n";
  for (const ChipComparison& chip : chips) {
    const std::vector<std::string> groups = chip.groups();
    for (const std::string& group : groups) text += summary_line(chip, group);
    if (groups.size() > 1) text += summary_line(chip, std::nullopt);
  }
  for (const ChipComparison& chip : chips) {
    text += fmt::format(
        "\n### Rows of {}\n\n| Group | Row | Reference | Simulated | Unit | Error | Note |\n"
        "|---|---|--:|--:|---|--:|---|\n",
        chip.name);
    for (const Comparison& comparison : chip.rows) text += row_line(comparison);
  }
  return text;
}

}  // namespace millrace::test
