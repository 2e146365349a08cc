#include "sim/result/study/spread.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace millrace {
namespace {

constexpr std::string_view samples_path = "spread.samples";

MinMax moved_by(MinMax range, double distance) {
  return {range.min + distance, range.max + distance};
}

}  // namespace

MinMax Spread::range_of(std::string_view path, double plain) const {
  const auto found = ranges.find(path);
  return found == ranges.end() ? MinMax{plain, plain} : found->second;
}

Spread spread_in(const Readings& readings) {
  Spread spread;
  for (const auto& [path, value] : readings) {
    const double* number = std::get_if<double>(&value);
    if (number == nullptr || !path.starts_with(spread_prefix)) continue;
    if (path == samples_path) {
      spread.samples = static_cast<std::size_t>(std::clamp<double>(*number, 1, most_samples));
    } else if (path.ends_with(".min") || path.ends_with(".max")) {
      const std::string figure = path.substr(spread_prefix.size());
      MinMax& range = spread.ranges[figure.substr(0, figure.rfind('.'))];
      (path.ends_with(".min") ? range.min : range.max) = *number;
    }
  }
  return spread;
}

Spread spread_in(const Node& result) {
  const std::optional<Node> spread = result.find("spread");
  return spread ? spread_in(flatten(*spread, "spread")) : Spread();
}

Readings readings_of(const Spread& spread) {
  if (!spread.is_sampled()) return {};
  Readings readings{{std::string(samples_path), static_cast<double>(spread.samples)}};
  for (const auto& [path, range] : spread.ranges) {
    readings.push_back({std::string(spread_prefix) + path + ".min", range.min});
    readings.push_back({std::string(spread_prefix) + path + ".max", range.max});
  }
  return readings;
}

JsonPtr document_of(const Spread& spread) {
  // The keys are appended, since a search for each would take long with many operations.
  Json::object_t members;
  members.emplace_back("samples", spread.samples);
  for (const bool is_time : {true, false}) {
    for (const auto& [path, range] : spread.ranges) {
      if (is_time == (path == "time_ns"))
        members.emplace_back(path, Json{{"min", range.min}, {"max", range.max}});
    }
  }
  return std::make_shared<Json>(std::move(members));
}

double beyond_scatter(std::string_view path, double a, const Spread& of_a, double b,
                      const Spread& of_b) {
  MinMax first = of_a.range_of(path, a);
  MinMax second = of_b.range_of(path, b);
  if (!of_a.is_sampled()) first = moved_by(second, a - b);
  if (!of_b.is_sampled()) second = moved_by(first, b - a);
  return std::max({0.0, first.min - second.max, second.min - first.max});
}

}  // namespace millrace
