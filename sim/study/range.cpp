#include "sim/study/range.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sim/io/quantity.hpp"
#include "sim/study/study.hpp"

namespace millrace {
namespace {

long double read_amount(const Node& node, const UnitSystem* units) {
  if (units == nullptr) {
    if (!node.is_number()) node.expected("a number, or a quantity at both ends of the range");
    return node.number();
  }
  const std::optional<std::uint64_t> amount =
      node.is_text() ? units->parse(node.text()) : std::nullopt;
  if (!amount) node.expected("a quantity like 'from', in " + units->unit_names());
  return *amount;
}

// Fifteen digits hide that 0.1 has no exact binary form.
std::string amount_text(long double amount, const UnitSystem* units) {
  if (units != nullptr) return units->format(std::llround(amount));
  return fmt::format("{:.15g}", static_cast<double>(amount));
}

}  // namespace

std::vector<std::string> read_range(const Node& range) {
  range.allow_only({"from", "to", "step", "times"});
  const Node first = range.at("from");
  const UnitSystem* units = first.is_text() ? units_of(first.text()) : nullptr;
  const long double from = read_amount(first, units);
  const long double to = read_amount(range.at("to"), units);
  if (to < from) range.at("to").expected("no less than 'from'");

  const std::optional<Node> step = range.find("step");
  const std::optional<Node> times = range.find("times");
  if ((step && times) || (!step && !times && units != nullptr)) {
    range.fail("give either 'step' or 'times'");
  }
  const long double stride = step ? read_amount(*step, units) : 1;
  const long double factor = times ? times->number() : 2;
  if (stride <= 0) step->expected("more than 0");
  if (factor <= 1) times->expected("more than 1");
  if (times && from <= 0) first.expected("more than 0, to multiply");

  const long double steps = times ? std::log(to / from) / std::log(factor) : (to - from) / stride;
  if (steps >= most_points) range.fail(fmt::format("a range has at most {} values", most_points));
  std::vector<std::string> values;
  for (int i = 0; i <= static_cast<int>(steps + 1e-9L); ++i) {
    values.push_back(amount_text(times ? from * std::pow(factor, i) : from + i * stride, units));
  }
  return values;
}

}  // namespace millrace
