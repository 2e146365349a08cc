#include "sim/machine/parameter_text.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr Time longest_time{picoseconds_per_second};
constexpr Cycles most_cycles{1'000'000'000};
constexpr std::uint64_t slowest_hertz = 1'000;
constexpr std::uint64_t fastest_hertz = 1'000'000'000'000;

// Each kind of parameter has four functions: take, show, valid and describe.

std::optional<std::uint64_t> amount_in(const UnitSystem& units, const Node& node) {
  if (node.is_number() && node.number() == 0) return 0;  // Zero needs no unit.
  return node.is_text() ? units.parse(node.text()) : std::nullopt;
}

std::optional<long double> number_in(const Node& node) {
  if (node.is_text()) return parse_number(trimmed(node.text()));
  return node.is_number() ? std::optional(node.number()) : std::nullopt;
}

std::optional<std::uint64_t> count_in(const Node& node) {
  const std::optional<long double> number = number_in(node);
  if (!number || *number < 0 || *number > 0x1p63L || *number != std::floor(*number)) return {};
  return static_cast<std::uint64_t>(*number);
}

template <class Target, class Value>
bool assign(Target* target, const std::optional<Value>& value) {
  if (value) *target = static_cast<Target>(*value);
  return value.has_value();
}

template <class Field>
bool valid(const Field& field) {
  bool fits = true;
  if constexpr (requires { field.min; })
    fits = field.min <= *field.value && *field.value <= field.max;
  if constexpr (requires { field.power_of_two; }) {
    fits = fits && (!field.power_of_two || std::has_single_bit(Bytes(*field.value).count()));
  }
  return fits;
}

template <class Field>
std::string range_in(const UnitSystem& units, const Field& field) {
  return fmt::format("from {} to {}", units.format(field.min.count()),
                     units.format(field.max.count()));
}

bool take(const param::Count& field, const Node& node) {
  return assign(field.value, count_in(node));
}
Json show(const param::Count& field) {
  return *field.value;
}
std::string describe(const param::Count& field) {
  return fmt::format("{} from {} to {}", field.power_of_two ? "a power of two" : "a whole number",
                     field.min, field.max);
}

bool take(const param::Real& field, const Node& node) {
  return assign(field.value, number_in(node));
}
Json show(const param::Real& field) {
  return *field.value;
}
std::string describe(const param::Real& field) {
  return fmt::format("a number from {} to {}", field.min, field.max);
}

bool take(const param::Size& field, const Node& node) {
  return assign(field.value, amount_in(size_units, node));
}
Json show(const param::Size& field) {
  return to_text(*field.value);
}
std::string describe(const param::Size& field) {
  return (field.power_of_two ? "a power of two " : "a size ") + range_in(size_units, field);
}

bool take(const param::Width& field, const Node& node) {
  if (!node.is_text()) return false;
  std::string text = trimmed(node.text());
  if (const std::size_t per = text.find('/');
      per != std::string::npos && boost::iequals(trimmed(text.substr(per + 1)), "cycle")) {
    text.erase(per);
  }
  return assign(field.value, size_units.parse(text));
}
Json show(const param::Width& field) {
  return to_text(*field.value);
}
std::string describe(const param::Width& field) {
  return "whole bytes a cycle, " + range_in(size_units, field);
}

bool take(const param::Rate& field, const Node& node) {
  return assign(field.value, amount_in(bandwidth_units, node));
}
Json show(const param::Rate& field) {
  return bandwidth_units.format(field.value->count());
}
std::string describe(const param::Rate& field) {
  return "a bandwidth " + range_in(bandwidth_units, field);
}

bool take(const param::CycleCount& field, const Node& node) {
  return assign(field.value, count_in(node)) || assign(field.value, amount_in(cycle_units, node));
}
Json show(const param::CycleCount& field) {
  return field.value->count();
}
std::string describe(const param::CycleCount& field) {
  return fmt::format("cycles, from {} to {}", field.min.count(), field.max.count());
}

bool take(const param::Period& field, const Node& node) {
  return assign(field.value, amount_in(time_units, node));
}
Json show(const param::Period& field) {
  return to_text(Delay{*field.value});
}
std::string describe(const param::Period& field) {
  return "a time " + range_in(time_units, field);
}

bool take(const param::Latency& field, const Node& node) {
  if (const auto cycles = amount_in(cycle_units, node)) {
    *field.value = Cycles{*cycles};
    return Cycles{*cycles} <= most_cycles;
  }
  const Time time{amount_in(time_units, node).value_or(Time::max().count())};
  *field.value = time;
  return time <= longest_time;
}
Json show(const param::Latency& field) {
  return to_text(*field.value);
}
std::string describe(const param::Latency& /*field*/) {
  return "a time up to 1 s, or up to 1e9 cycles";
}

bool take(const param::Frequency& field, const Node& node) {
  const std::uint64_t hertz = amount_in(frequency_units, node).value_or(0);
  if (hertz < slowest_hertz || hertz > fastest_hertz) return false;
  *field.value = Clock::from_hertz(hertz);
  return true;
}
Json show(const param::Frequency& field) {
  return to_text(*field.value);
}
std::string describe(const param::Frequency& /*field*/) {
  return fmt::format("a frequency from {} to {}", frequency_units.format(slowest_hertz),
                     frequency_units.format(fastest_hertz));
}

bool take(const param::Flag& field, const Node& node) {
  *field.value = node.flag();
  return true;
}
Json show(const param::Flag& field) {
  return *field.value;
}
std::string describe(const param::Flag& /*field*/) {
  return "true or false";
}

bool take(const param::Names& field, const Node& node) {
  if (!node.is_list() && !node.is_text()) return false;
  field.value->clear();
  for (const Node& item : node.is_list() ? node.items() : std::vector{node}) {
    field.value->push_back(trimmed(item.text()));
  }
  return true;
}
Json show(const param::Names& field) {
  return *field.value;
}
std::string describe(const param::Names& /*field*/) {
  return "a list of strings";
}

bool take(const param::Choice& field, const Node& node) {
  if (node.is_text()) field.set(node.choice("value", field.names));
  return node.is_text();
}
Json show(const param::Choice& field) {
  return field.names.at(field.get());
}
std::string describe(const param::Choice& field) {
  return fmt::format("{}{}", field.names.size() > 1 ? "one of " : "", fmt::join(field.names, ", "));
}

// Gives the two ends of each kind of parameter's range.
struct RangeEnds {
  using Ends = std::pair<std::string, std::string>;

  template <class Field>
  static Ends in(const UnitSystem& units, const Field& field) {
    return {units.format(field.min.count()), units.format(field.max.count())};
  }

  Ends operator()(const param::Count& field) const {
    return {std::to_string(field.min), std::to_string(field.max)};
  }
  Ends operator()(const param::Real& field) const {
    return {fmt::to_string(field.min), fmt::to_string(field.max)};
  }
  Ends operator()(const param::Size& field) const { return in(size_units, field); }
  Ends operator()(const param::Width& field) const { return in(size_units, field); }
  Ends operator()(const param::Rate& field) const { return in(bandwidth_units, field); }
  Ends operator()(const param::CycleCount& field) const {
    return {std::to_string(field.min.count()), std::to_string(field.max.count())};
  }
  Ends operator()(const param::Period& field) const {
    const Ends ends = in(time_units, field);
    return {field.min == Time{} ? "0" : ends.first, ends.second};
  }
  Ends operator()(const param::Latency& /*field*/) const {
    return {"0", time_units.format(longest_time.count())};
  }
  Ends operator()(const param::Frequency& /*field*/) const {
    return {frequency_units.format(slowest_hertz), frequency_units.format(fastest_hertz)};
  }
  Ends operator()(const param::Flag& /*field*/) const { return {"false", "true"}; }
  Ends operator()(const param::Names& /*field*/) const { return {}; }
  Ends operator()(const param::Choice& /*field*/) const { return {}; }
};

std::string unit_hint(const Parameter& parameter) {
  const auto& field = parameter.field;
  const auto hint = [](const std::string& names) { return ", with its unit (" + names + ")"; };
  if (std::holds_alternative<param::Size>(field) || std::holds_alternative<param::Width>(field)) {
    return hint(size_units.unit_names());
  }
  if (std::holds_alternative<param::Rate>(field)) return hint(bandwidth_units.unit_names());
  if (std::holds_alternative<param::Period>(field)) return hint(time_units.unit_names());
  if (std::holds_alternative<param::Latency>(field))
    return hint("cycles, " + time_units.unit_names());
  if (std::holds_alternative<param::Frequency>(field)) return hint(frequency_units.unit_names());
  return "";
}

std::string likely_slip(const Node& node) {
  if (!node.is_text()) return "";
  if (node.text().find(',') != std::string::npos) {
    return "; a comma is ambiguous, so write a decimal point and no thousands separators";
  }
  const auto is_in_bytes = [](const std::string& text) {
    return size_units.parse(text) || bandwidth_units.parse(text);
  };
  const bool is_in_bits =
      !is_in_bytes(node.text()) && is_in_bytes(boost::to_upper_copy(node.text()));
  return is_in_bits ? "; a small b means bits" : "";
}

}  // namespace

void read_value(const Parameter& parameter, const Node& node) {
  const bool taken = std::visit(
      [&node](const auto& field) { return take(field, node) && valid(field); }, parameter.field);
  if (!taken) node.expected(allowed_values(parameter) + unit_hint(parameter) + likely_slip(node));
}

JsonPtr value_of(const Parameter& parameter) {
  return std::make_shared<Json>(
      std::visit([](const auto& field) { return show(field); }, parameter.field));
}

bool has_allowed_value(const Parameter& parameter) {
  return std::visit([](const auto& field) { return valid(field); }, parameter.field);
}

std::pair<std::string, std::string> range_of(const Parameter& parameter) {
  auto ends = std::visit(RangeEnds{}, parameter.field);
  std::erase(ends.first, ' ');
  std::erase(ends.second, ' ');
  return ends;
}

std::string allowed_values(const Parameter& parameter) {
  return std::visit([](const auto& field) { return describe(field); }, parameter.field);
}

}  // namespace millrace
