#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "sim/io/errors.hpp"
#include "sim/io/json/node.hpp"
#include "sim/io/process/children.hpp"
#include "tests/validation/chip.hpp"
#include "tests/validation/program_run.hpp"

namespace millrace::test {
namespace {

// An item of a list goes by its place or by its `name`. Keys and names may have dots of their own.
std::optional<double> number_at(const Node& node, std::string_view path) {
  if (path.empty()) {
    return node.is_number() ? std::optional(static_cast<double>(node.number())) : std::nullopt;
  }
  std::vector<std::pair<std::string, Node>> children;
  if (node.is_object()) {
    for (const Node& member : node.members()) children.emplace_back(member.key(), member);
  }
  for (std::size_t i = 0; node.is_list() && i < node.size(); ++i) {
    const Node item = node.item(i);
    children.emplace_back(std::to_string(i), item);
    if (item.is_object() && item.find("name")) children.emplace_back(item.at("name").text(), item);
  }
  for (const auto& [key, child] : children) {
    if (path != key && !path.starts_with(key + ".")) continue;
    const auto number = number_at(child, path.substr(std::min(path.size(), key.size() + 1)));
    if (number) return number;
  }
  return std::nullopt;
}

double figure_of(const ChipRow& row, const ChildOutcome& outcome, const std::string& where) {
  if (!outcome.succeeded) throw InputError(where, outcome.output);
  const auto value = number_at(Node(parse_json(outcome.output, where), where), row.metric);
  if (!value || *value <= 0)
    throw InputError(where, fmt::format("the result has no number above 0 at '{}'", row.metric));
  return row.inverse ? row.scale / *value : row.scale * *value;
}

}  // namespace

bool Comparison::within_tolerance() const {
  return !row.tolerance || std::abs(error()) <= *row.tolerance;
}

// A figure that improves fails too: under its old pin, it could grow worse again unseen.
bool Comparison::keeps_its_pin() const {
  constexpr double allowed_drift = 0.005;
  return !pinned || std::abs(simulated / *pinned - 1) <= allowed_drift;
}

std::vector<std::string> ChipComparison::groups() const {
  std::vector<std::string> names;
  for (const Comparison& each : rows) {
    if (std::ranges::find(names, each.row.group) == names.end()) names.push_back(each.row.group);
  }
  return names;
}

ChipComparison compare(const Chip& chip) {
  std::vector<Arguments> runs;
  std::map<Arguments, std::size_t> run_of;
  for (const ChipRow& row : chip.rows) {
    if (run_of.try_emplace(row.arguments, runs.size()).second) runs.push_back(row.arguments);
  }
  const auto outcomes =
      run_in_children(runs.size(), [&](std::size_t run) { return result_of(runs[run]); });
  const auto figure = [&](const ChipRow& row) {
    return figure_of(row, outcomes[run_of.at(row.arguments)], chip.name + ", " + row.name);
  };

  ChipComparison result{.name = chip.name};
  for (const ChipRow& row : chip.rows) {
    Comparison comparison{row, chip.reference_of(row), figure(row)};
    if (!row.relative_to.empty()) comparison.simulated /= figure(*chip.find(row.relative_to));
    result.rows.push_back(std::move(comparison));
  }
  return result;
}

}  // namespace millrace::test
