#pragma once

#include "sim/io/json/node.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {

// A number with a unit that a metric's path can end in, or else in the metric's own unit.
struct Amount {
  double value = 0;
  std::string suffix;  // It is that of a MeasuredUnit, such as "_ns", or empty.

  bool suits(std::string_view metric) const;
};

// Says how far the metrics that match `pattern` may move from their baseline.
struct Tolerance {
  std::string pattern;
  double share = 0;
  Amount amount;
  std::string where;
};

struct Budget {
  std::string metric;  // This is a pattern, as matches() takes it.
  std::optional<double> min;
  std::optional<double> max;
  Settings points;  // The budget applies to the points that have these settings.
  std::string where;
};

// Reads a text such as "5%" as a fraction.
std::optional<double> parse_percentage(const std::string& text);

// Reads a value such as "1%", "20 ns" or 0.
Tolerance read_tolerance(const std::string& pattern, const Node& value);
// The tolerance with the longest matching pattern decides; of equally long ones, the last.
double allowed_move(const std::vector<Tolerance>& tolerances, std::string_view metric,
                    double baseline);

// Reads every field of a budget but `points`.
Budget read_budget(const Node& node);

}  // namespace millrace
