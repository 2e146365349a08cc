#include <fmt/format.h>

#include "sim/report/study/validation_report.hpp"
#include "tests/validation/chip_report.hpp"

namespace millrace::test {
namespace {

constexpr std::size_t most_listed_rows = 60;

std::string errors_line(const Validation& chip, const std::optional<std::string>& group) {
  const GroupErrors errors = chip.errors(group);
  std::string line = fmt::format("| {} | {} |", chip.chip, group.value_or("**all rows**"));
  for (const ErrorSummary& part : {errors.not_fitted, errors.fitted}) {
    line += part.rows == 0 ? " | | |"
                           : fmt::format(" {} | {:.1f}% | {:.1f}% |", part.rows, part.mean * 100,
                                         part.worst * 100);
  }
  return line + "\n";
}

std::string row_line(const ComparedRow& compared) {
  const Measurement& row = compared.row;
  std::vector<std::string> notes = notes_on(compared);
  if (row.fitted) notes.insert(notes.begin(), "fitted");
  return fmt::format("| {} | {} | {} | {} | {} | {:+.1f}% | {} |\n", row.group, row.name,
                     figure_text(row.measured), figure_text(compared.simulated), unit_text(row),
                     compared.error() * 100, fmt::join(notes, ", "));
}

std::string rows_table(const Validation& chip) {
  if (chip.rows.size() > most_listed_rows) {
    return fmt::format("`millrace validate tests/validation/silicon/{}.json` lists all {} rows.\n",
                       chip.chip, chip.rows.size());
  }
  std::string text =
      "| Group | Row | Reference | Simulated | Unit | Error | Note "
      "|\n|---|---|--:|--:|---|--:|---|\n";
  for (const ComparedRow& row : chip.rows) text += row_line(row);
  return text;
}

}  // namespace

std::string chip_tables(const std::vector<Validation>& chips) {
  std::string text =
      "### Errors by group\n\n| Chip | Group | Rows not fitted | Error, mean | worst | Fitted rows "
      "| Error, mean | worst |\n|---|---|--:|--:|--:|--:|--:|--:|\n";
  for (const Validation& chip : chips) {
    const std::vector<std::string> groups = chip.groups();
    for (const std::string& group : groups) text += errors_line(chip, group);
    if (groups.size() > 1) text += errors_line(chip, std::nullopt);
  }
  for (const Validation& chip : chips)
    text += fmt::format("\n### Rows of {}\n\n{}", chip.chip, rows_table(chip));
  return text;
}

}  // namespace millrace::test
