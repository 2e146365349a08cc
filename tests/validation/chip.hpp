#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::test {

// Where a row's reference comes from.
enum class ReferenceKind { measured, published_arithmetic, simulation, unstated, own_formula };
// In chip files and in the tables, in that order.
inline const std::vector<std::string_view> reference_kind_names{
    "measured", "published arithmetic", "another simulator", "measured or simulated",
    "the model's own formula"};

// One figure of a real chip, and the simulation that stands for it.
struct ChipRow {
  std::string name, group, unit;
  std::vector<std::string> arguments;  // of `millrace run`
  std::string metric;
  double scale = 1;
  bool inverse = false;
  double measured = 0;
  ReferenceKind kind = ReferenceKind::measured;
  bool fitted = false;
  bool slow = false;
  std::string relative_to;
  std::optional<double> tolerance;
};

struct Chip {
  std::string name;
  std::vector<ChipRow> rows;
  std::optional<std::filesystem::path> pins;  // the file with each row's known simulated figure

  // Null if there is none.
  const ChipRow* find(const std::string& row_name) const;
  // A ratio if the row is relative to another.
  double reference_of(const ChipRow& row) const;
};

// The format is described in docs/validation.md. Throws InputError.
Chip read_chip(const std::filesystem::path& file);

// Without the slow rows, and those that are relative to one.
Chip quick_part(const Chip& chip);

struct Comparison {
  ChipRow row;
  double measured, simulated;  // both are ratios if the row is relative to another
  std::optional<double> pinned;

  double error() const { return simulated / measured - 1; }
  bool within_tolerance() const;
  bool keeps_its_pin() const;
};

struct ChipComparison {
  std::string name;
  std::vector<Comparison> rows;

  // In the order in which they first come.
  std::vector<std::string> groups() const;
};

// Runs the built program, once for each distinct command. Throws if a run fails.
ChipComparison compare(const Chip& chip);

// The comparison as the chip's pins record it, without any run. Throws InputError if a row has
// none.
ChipComparison pinned_comparison(const Chip& chip);
void write_pins(const std::filesystem::path& file, const ChipComparison& chip);

}  // namespace millrace::test
