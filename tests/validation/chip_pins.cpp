#include "tests/validation/chip_pins.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "sim/io/files/output_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/node.hpp"

namespace millrace::test {
namespace {

Node read_pins(const std::filesystem::path& file) {
  const Node root(parse_json(TextFile(file).rest(), file.string()), file.string());
  root.allow_only({"simulated"});
  return root.at("simulated");
}

}  // namespace

Validation pinned_validation(const Measurements& chip) {
  const Node pins = read_pins(chip.pins.value());
  std::vector<double> figures;
  for (const Measurement& row : chip.rows) {
    const std::optional<Node> pin = pins.find(row.name);
    if (!pin) pins.fail(fmt::format("the row '{}' has no pin; run with --update", row.name));
    if (pin->number() <= 0) pin->expected("a number above 0");
    figures.push_back(static_cast<double>(pin->number()));
  }
  return {chip, figures};
}

void write_pins(const std::filesystem::path& file, const Validation& chip) {
  // Whatever is replaced must be pins too, so that a wrong path loses no other file.
  if (std::filesystem::exists(file)) read_pins(file);
  Json pins;
  for (const ComparedRow& each : chip.rows) pins["simulated"][each.row.name] = each.simulated;
  write_file(file, [&](std::ostream& out) { out << pins.dump(2) << '\n'; });
}

// A figure that improves fails too: under its old pin, it could grow worse again unseen.
std::string moved_rows(const Validation& pinned, const Validation& found) {
  constexpr double allowed_drift = 0.005;
  std::string text;
  for (std::size_t i = 0; i < found.rows.size(); ++i) {
    const ComparedRow& row = found.rows[i];
    if (std::abs(row.simulated / pinned.rows[i].simulated - 1) <= allowed_drift) continue;
    text += fmt::format("{}, {}: MOVED from its pinned error of {:+.1f}% to {:+.1f}%\n", found.chip,
                        row.row.name, pinned.rows[i].error() * 100, row.error() * 100);
  }
  return text;
}

}  // namespace millrace::test
