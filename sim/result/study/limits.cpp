#include "sim/result/study/limits.hpp"

#include <cmath>

#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/result/study/readings.hpp"

namespace millrace {
namespace {

std::optional<Amount> parse_amount(const Node& node) {
  if (node.is_number()) return Amount{static_cast<double>(node.number())};
  const std::string& text = node.text();
  if (const auto ps = time_units.parse(text)) return Amount{static_cast<double>(*ps) / 1e3, "_ns"};
  if (const auto bytes = size_units.parse(text)) {
    return Amount{static_cast<double>(*bytes), "_bytes"};
  }
  if (const auto rate = bandwidth_units.parse(text)) {
    return Amount{static_cast<double>(*rate) / 1e9, "_gb_s"};
  }
  return std::nullopt;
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

Tolerance read_tolerance(const std::string& pattern, const Node& value) {
  Tolerance tolerance{.pattern = pattern, .where = value.where()};
  const std::string text = value.is_text() ? trimmed(value.text()) : "";
  if (text.ends_with('%')) {
    const auto percent = parse_number(trimmed(text.substr(0, text.size() - 1)));
    if (!percent || *percent < 0) value.expected("a share of 0% or more");
    tolerance.share = static_cast<double>(*percent / 100);
    return tolerance;
  }
  // A bare 1 could mean 1%, 100% or 1 ns.
  const std::optional<Amount> amount = parse_amount(value);
  if (!amount || (amount->suffix.empty() && amount->value != 0)) {
    value.expected("a share such as 1%, a time, a size, a bandwidth, or 0");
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
