#include "sim/result/study/limits.hpp"

#include <cmath>

#include "sim/io/files/table_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/result/study/measured_units.hpp"
#include "sim/result/study/readings.hpp"

namespace millrace {
namespace {

std::optional<Amount> parse_amount(const Node& node) {
  if (node.is_number()) return Amount{static_cast<double>(node.number())};
  const std::optional<NumberAndUnit> parts = split_number(trimmed(node.text()));
  if (!parts) return std::nullopt;
  const std::optional<long double> number = parse_number(parts->number);
  const std::optional<MeasuredUnit> unit = find_measured_unit(parts->unit);
  if (!number || *number < 0 || !unit) return std::nullopt;
  return Amount{static_cast<double>(*number * unit->size), unit->suffix};
}

std::optional<double> read_bound(const Node& budget, std::string_view key) {
  const std::optional<Node> node = budget.find(key);
  if (!node) return std::nullopt;
  const std::string& metric = budget.at("metric").text();
  const std::optional<Amount> amount = parse_amount(*node);
  if (!amount || !amount->suits(metric)) {
    node->expected("a number, or a quantity in a unit that suits " + metric);
  }
  return amount->value;
}

}  // namespace

bool Amount::suits(std::string_view metric) const {
  return metric.ends_with(suffix) || metric.find(suffix + ".") != std::string_view::npos;
}

std::optional<double> parse_percentage(const std::string& text) {
  const std::string clean = trimmed(text);
  if (!clean.ends_with('%')) return std::nullopt;
  const auto percent = parse_number(trimmed(clean.substr(0, clean.size() - 1)));
  return percent ? std::optional(static_cast<double>(*percent / 100)) : std::nullopt;
}

Tolerance read_tolerance(const std::string& pattern, const Node& value) {
  Tolerance tolerance{.pattern = pattern, .where = value.where()};
  if (const auto share = value.is_text() ? parse_percentage(value.text()) : std::nullopt) {
    if (*share < 0) value.expected("a share of 0% or more");
    tolerance.share = *share;
    return tolerance;
  }
  // A bare 1 could mean 1%, 100% or 1 ns.
  const std::optional<Amount> amount = parse_amount(value);
  if (!amount || (amount->suffix.empty() && amount->value != 0)) {
    value.expected("a share such as 1%, a quantity with its unit, or 0");
  }
  tolerance.amount = *amount;
  return tolerance;
}

double allowed_move(const std::vector<Tolerance>& tolerances, std::string_view metric,
                    double baseline) {
  const Tolerance* best = nullptr;
  for (const Tolerance& each : tolerances) {
    if (!matches(each.pattern, metric) || !each.amount.suits(metric)) continue;
    if (best == nullptr || each.pattern.size() >= best->pattern.size()) best = &each;
  }
  return best == nullptr ? 0 : best->share * std::abs(baseline) + best->amount.value;
}

Budget read_budget(const Node& node) {
  node.allow_only({"metric", "min", "max", "where"});
  Budget budget{.metric = node.at("metric").text(),
                .min = read_bound(node, "min"),
                .max = read_bound(node, "max"),
                .where = node.where()};
  if (!budget.min && !budget.max) node.fail("give 'min', 'max' or both");
  if (budget.min && budget.max && *budget.min > *budget.max) node.fail("'min' is above 'max'");
  return budget;
}

}  // namespace millrace
