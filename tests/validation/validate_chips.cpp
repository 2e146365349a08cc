// Runs `millrace validate` on the chips in silicon/, holds each row to its pin, and writes the
// tables and the plot of the docs. scripts/validate says how.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <span>

#include "sim/io/errors.hpp"
#include "sim/io/files/output_file.hpp"
#include "sim/io/files/temporary_folder.hpp"
#include "sim/io/json/json_file.hpp"
#include "sim/io/process/external_program.hpp"
#include "tests/support/places.hpp"
#include "tests/validation/chip_pins.hpp"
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
  std::vector<Validation> chips;
  for (const auto& [name, file] : shipped_files())
    chips.push_back(pinned_validation(read_measurements(file)));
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

Validation run_validate(const fs::path& file, const Measurements& chip, bool quick) {
  const TemporaryFolder folder;
  const std::string json = folder.path() + "/rows.json";
  CommandLine words{program_path(), "validate", file, "--json", json};
  if (quick) words.emplace_back("--quick");
  const ProgramOutput output = capture_program(words);
  // Status 1 is a missed tolerance, which the tables show.
  if (output.status != 0 && output.status != 1) throw std::runtime_error(output.text);
  std::vector<double> figures;
  for (const Node& row : read_document(json).at("rows").items())
    figures.push_back(static_cast<double>(row.at("simulated").number()));
  return {chip, figures};
}

// Returns whether every row is within its tolerance and at its pin.
bool validate(const Options& options) {
  std::vector<Validation> results;
  std::string moved;
  for (const fs::path& file : options.files) {
    const Measurements chip = read_measurements(file, {.quick = options.quick});
    if (!chip.pins && (options.update || is_shipped(file)))
      throw InputError(file.string(), "it names no file in 'pins'");
    std::optional<Validation> pinned;
    if (chip.pins && !options.update) pinned = pinned_validation(chip);
    results.push_back(run_validate(file, chip, options.quick));
    if (pinned) moved += moved_rows(*pinned, results.back());
    if (options.update) write_pins(*chip.pins, results.back());
  }
  fmt::print("{}{}{}", chip_tables(results), moved.empty() ? "" : "\n", moved);
  if (options.update && std::ranges::any_of(options.files, is_shipped)) update_docs();
  return moved.empty() && std::ranges::all_of(results, [](const Validation& chip) {
           return std::ranges::all_of(chip.rows, &ComparedRow::is_within_tolerance);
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
