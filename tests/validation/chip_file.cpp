#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/io/files/catalog.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/json/node.hpp"
#include "tests/validation/chip.hpp"

namespace millrace::test {
namespace {

namespace fs = std::filesystem;

bool flag_at(const Node& row, std::string_view key) {
  const auto node = row.find(key);
  return node && node->flag();
}

double positive(const Node& node) {
  if (node.number() <= 0) node.expected("a number above 0");
  return static_cast<double>(node.number());
}

std::string path_of(const Node& name, const Catalog& catalog, const fs::path& folder) {
  return catalog.resolve(name.text(), name.where(), folder).string();
}

void add_flags(const std::optional<Node>& values, const std::string& flag,
               std::vector<std::string>& arguments) {
  if (!values) return;
  for (const Node& value : values->members()) {
    arguments.push_back(flag);
    arguments.push_back(value.key() + "=" + (value.is_text() ? value.text() : value.json().dump()));
  }
}

ChipRow read_row(const Node& node, const std::string& config, const fs::path& folder) {
  node.allow_only({"name", "group", "workload", "params", "set", "metric", "scale", "inverse",
                   "measured", "unit", "source", "kind", "fitted", "relative_to", "tolerance",
                   "slow"});
  ChipRow row{.name = node.at("name").text(),
              .group = node.at("group").text(),
              .unit = node.at("unit").text(),
              .arguments = {config, path_of(node.at("workload"), workload_catalog, folder)},
              .metric = node.at("metric").text(),
              .inverse = flag_at(node, "inverse"),
              .measured = positive(node.at("measured")),
              .fitted = flag_at(node, "fitted"),
              .slow = flag_at(node, "slow")};
  if (node.at("source").text().empty()) node.at("source").expected("where the figure is from");
  add_flags(node.find("params"), "--param", row.arguments);
  add_flags(node.find("set"), "--set", row.arguments);
  if (const auto scale = node.find("scale")) row.scale = positive(*scale);
  if (const auto kind = node.find("kind"))
    row.kind = static_cast<ReferenceKind>(kind->choice("kind", reference_kind_names));
  if (const auto base = node.find("relative_to")) row.relative_to = base->text();
  if (const auto tolerance = node.find("tolerance")) row.tolerance = positive(*tolerance);
  return row;
}

}  // namespace

const ChipRow* Chip::find(const std::string& row_name) const {
  const auto found = std::ranges::find(rows, row_name, &ChipRow::name);
  return found == rows.end() ? nullptr : &*found;
}

double Chip::reference_of(const ChipRow& row) const {
  return row.relative_to.empty() ? row.measured : row.measured / find(row.relative_to)->measured;
}

Chip read_chip(const fs::path& file) {
  const Node root(parse_json(TextFile(file).rest(), file.string()), file.string());
  root.allow_only({"chip", "config", "pins", "rows"});
  Chip chip{.name = root.at("chip").text()};
  if (const auto pins = root.find("pins")) chip.pins = file.parent_path() / pins->text();
  const std::string config = path_of(root.at("config"), config_catalog, file.parent_path());
  const std::vector<Node> nodes = root.at("rows").items();
  if (nodes.empty()) root.at("rows").expected("at least one row");
  for (const Node& node : nodes) {
    ChipRow row = read_row(node, config, file.parent_path());
    if (chip.find(row.name) != nullptr) node.at("name").expected("a name that no other row has");
    chip.rows.push_back(std::move(row));
  }
  for (const Node& node : nodes) {
    const auto base = node.find("relative_to");
    if (base && (chip.find(base->text()) == nullptr || base->text() == node.at("name").text()))
      base->expected("the name of another row");
  }
  return chip;
}

Chip quick_part(const Chip& chip) {
  Chip part = chip;
  std::erase_if(part.rows, [](const ChipRow& row) { return row.slow; });
  // A row that goes may be the base of yet another.
  while (true) {
    const auto orphan = std::ranges::find_if(part.rows, [&](const ChipRow& row) {
      return !row.relative_to.empty() && part.find(row.relative_to) == nullptr;
    });
    if (orphan == part.rows.end()) return part;
    part.rows.erase(orphan);
  }
}

}  // namespace millrace::test
