// Compares the presets with the figures of real chips in silicon/. scripts/validate says how.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "tests/support/places.hpp"
#include "tests/validation/chip_report.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::vector<fs::path> files;
  bool quick = false;
  bool update = false;
};

std::map<std::string, fs::path> shipped_files() {
  std::map<std::string, fs::path> files;
  for (const auto& entry : fs::directory_iterator(source_path("tests/validation/silicon"))) {
    if (entry.path().extension() == ".json") files[entry.path().stem()] = entry.path();
  }
  return files;
}

bool is_shipped(const fs::path& file) {
  return fs::equivalent(fs::absolute(file).parent_path(), source_path("tests/validation/silicon"));
}

Options read_options(std::span<char*> words) {
  const auto shipped = shipped_files();
  Options options;
  for (const std::string word : words) {
    if (word == "--quick") {
      options.quick = true;
    } else if (word == "--update") {
      options.update = true;
    } else if (shipped.contains(word) || fs::is_regular_file(word)) {
      options.files.push_back(shipped.contains(word) ? shipped.at(word) : fs::path(word));
    } else {
      std::vector<std::string> allowed{"--quick", "--update"};
      for (const auto& [name, file] : shipped) allowed.push_back(name);
      throw InputError("validate", unknown_name("argument", word, allowed));
    }
  }
  if (options.update && options.quick)
    throw InputError("--update", "every row needs a pin, so it does not go with --quick");
  if (options.files.empty()) {
    for (const auto& [name, file] : shipped) options.files.push_back(file);
  }
  return options;
}

// From the pins, so that chips which did not run keep their tables.
void update_docs() {
  std::vector<ChipComparison> chips;
  for (const auto& [name, file] : shipped_files())
    chips.push_back(pinned_comparison(read_chip(file)));
  constexpr std::string_view opening = "<!-- scripts/validate --update writes from here -->\n";
  constexpr std::string_view closing = "<!-- to here -->";
  const fs::path docs = source_path("docs");
  std::string page = TextFile(docs / "validation.md").rest();
  const std::size_t begin = page.find(opening);
  const std::size_t end = page.find(closing, begin);
  if (end == std::string::npos)
    throw InputError("docs/validation.md", "the comments that enclose the tables are missing");
  page.replace(begin, end - begin, fmt::format("{}\n{}\n", opening, chip_tables(chips)));
  if (!page.ends_with('\n')) page += '\n';
  write_file(docs / "validation.md", [&](std::ostream& out) { out << page; });
  write_file(docs / "silicon.svg", [&](std::ostream& out) { out << chip_plot(chips); });
}

ChipComparison compare_with_pins(const Chip& chip) {
  if (!chip.pins) return compare(chip);
  const ChipComparison pinned = pinned_comparison(chip);
  ChipComparison result = compare(chip);
  for (std::size_t i = 0; i < result.rows.size(); ++i)
    result.rows[i].pinned = pinned.rows[i].simulated;
  return result;
}

ChipComparison compare_and_pin(const Chip& chip) {
  if (!chip.pins) throw InputError("--update", chip.name + " names no file in 'pins'");
  ChipComparison result = compare(chip);
  write_pins(*chip.pins, result);
  return result;
}

// Returns whether every row is within its tolerance and at its pin.
bool validate(const Options& options) {
  std::vector<Chip> chips;
  for (const fs::path& file : options.files) {
    Chip chip = options.quick ? quick_part(read_chip(file)) : read_chip(file);
    if (chip.rows.empty()) fmt::print("skipped: all rows of {} are slow\n", chip.name);
    if (!chip.pins && is_shipped(file)) throw InputError(file.string(), "'pins' is missing");
    if (!chip.rows.empty()) chips.push_back(std::move(chip));
  }
  std::vector<ChipComparison> results;
  for (const Chip& chip : chips)
    results.push_back(options.update ? compare_and_pin(chip) : compare_with_pins(chip));
  fmt::print("{}", chip_tables(results));
  if (options.update && std::ranges::any_of(options.files, is_shipped)) update_docs();
  return std::ranges::all_of(results, [](const ChipComparison& chip) {
    return std::ranges::all_of(chip.rows, &Comparison::within_tolerance) &&
           std::ranges::all_of(chip.rows, &Comparison::keeps_its_pin);
  });
}

}  // namespace
}  // namespace millrace::test

int main(int argc, char** argv) try {
  using namespace millrace::test;
  return validate(read_options({argv + 1, argv + argc})) ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 2;
}
