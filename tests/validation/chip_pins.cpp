#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "sim/io/files/output_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/node.hpp"
#include "tests/validation/chip.hpp"

namespace millrace::test {
namespace {

Node read_pins(const std::filesystem::path& file) {
  const Node root(parse_json(TextFile(file).rest(), file.string()), file.string());
  root.allow_only({"simulated"});
  return root.at("simulated");
}

}  // namespace

ChipComparison pinned_comparison(const Chip& chip) {
  const Node pins = read_pins(chip.pins.value());
  ChipComparison result{.name = chip.name};
  for (const ChipRow& row : chip.rows) {
    const std::optional<Node> pin = pins.find(row.name);
    if (!pin) pins.fail(fmt::format("the row '{}' has no pin; run with --update", row.name));
    if (pin->number() <= 0) pin->expected("a number above 0");
    result.rows.push_back({row, chip.reference_of(row), static_cast<double>(pin->number())});
  }
  return result;
}

void write_pins(const std::filesystem::path& file, const ChipComparison& chip) {
  // Whatever is replaced must be pins too, so that a wrong path loses no other file.
  if (std::filesystem::exists(file)) read_pins(file);
  Json pins;
  for (const Comparison& each : chip.rows) pins["simulated"][each.row.name] = each.simulated;
  write_file(file, [&](std::ostream& out) { out << pins.dump(2) << '\n'; });
}

}  // namespace millrace::test
