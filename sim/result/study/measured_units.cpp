#include "sim/result/study/measured_units.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <ranges>
#include <vector>

#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"
#include "sim/machine/layers.hpp"

namespace millrace {
namespace {

std::vector<MeasuredUnit> all_measured_units() {
  std::vector<MeasuredUnit> all{
      {"pJ", "_pj", 1},        {"nJ", "_pj", 1e3},      {"uJ", "_pj", 1e6},
      {"\u00B5J", "_pj", 1e6}, {"mJ", "_pj", 1e9},      {"J", "_pj", 1e12},
      {"mW", "_w", 1e-3},      {"W", "_w", 1},          {"kW", "_w", 1e3},
      {"mm2", "_mm2", 1},      {"mm\u00B2", "_mm2", 1}, {"bytes", "_bytes", 1},
      {"nsec", "_ns", 1},      {"usec", "_ns", 1e3},    {"msec", "_ns", 1e6},
      {"sec", "_ns", 1e9},     {"seconds", "_ns", 1e9}};
  const auto add = [&all](const UnitSystem& system, const char* suffix, double base) {
    for (const UnitName& unit : system.units)
      all.push_back({std::string(unit.name), suffix, static_cast<double>(unit.factor) / base});
  };
  add(time_units, "_ns", 1e3);
  add(cycle_units, "cycles", 1);
  add(size_units, "_bytes", 1);
  add(bandwidth_units, "_gb_s", 1e9);
  return all;
}

}  // namespace

std::optional<MeasuredUnit> find_measured_unit(const std::string& name) {
  static const std::vector<MeasuredUnit> all = all_measured_units();
  // "Gb/s" counts bits.
  if (name.size() > 1 && name[0] >= 'A' && name[0] <= 'Z' && name[1] == 'b') return std::nullopt;
  std::string written = name;
  std::ranges::replace(written, '_', '/');
  const auto found = std::ranges::find_if(
      all, [&written](const MeasuredUnit& each) { return boost::iequals(each.name, written); });
  return found == all.end() ? std::nullopt : std::optional(*found);
}

std::optional<MeasuredUnit> unit_of_metric(const std::string& metric) {
  std::vector<std::string> parts = split_key(metric);
  // The name of an operation may end like a unit, but its metric has a unit of its own.
  if (parts.front() == "ops") parts.erase(parts.begin(), parts.end() - 1);
  for (const std::string& part : parts | std::views::reverse) {
    if (part == "cycles" || part == "bytes") return find_measured_unit(part);
    if (const std::string unit = split_unit(part).unit; !unit.empty())
      return find_measured_unit(unit);
  }
  return std::nullopt;
}

NameAndUnit split_unit(const std::string& text) {
  if (const std::size_t open = text.find_last_of("([");
      open != std::string::npos && (text.ends_with(')') || text.ends_with(']'))) {
    const std::string unit = trimmed(text.substr(open + 1, text.size() - open - 2));
    const std::optional<MeasuredUnit> known = find_measured_unit(unit);
    return {trimmed(text.substr(0, open)), known ? known->name : unit, true};
  }
  for (std::size_t end = 1; end < text.size(); ++end) {
    if (text[end] != '_' && text[end] != ' ') continue;
    const std::string name = text.substr(0, end);
    const std::optional<MeasuredUnit> unit = find_measured_unit(text.substr(end + 1));
    if (unit && !name.ends_with("_per")) return {name, unit->name};
  }
  return {text};
}

}  // namespace millrace
