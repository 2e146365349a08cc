#pragma once

#include "sim/io/json/json.hpp"
#include "sim/result/study/compare.hpp"

namespace millrace {

// Writes a metric for people: rounded, in the unit that its path names, or "-" if it is absent.
std::string metric_text(std::string_view path, const std::optional<MetricValue>& value);
// Writes the relative change, such as "+1.25%", or nothing if there is none. Within the
// scatter, it is "~+1.25%".
std::string share_text(const Change& change);
// Writes a range such as "295.1 us to 301.0 us".
std::string range_text(std::string_view path, MinMax range);
// Writes a range around a value, such as "-0.7% to +1.2%".
std::string range_share_text(MinMax range, double plain);

// In a table, this sign stands before a difference that lies within the scatter.
inline constexpr const char* scatter_sign = "~";

// A whole number stays an integer, and an absent one becomes null.
Json number_json(std::optional<double> number);
Json flag_json(std::optional<bool> flag);
Json json_of(const std::optional<MetricValue>& value);
// Returns the change's name, and its two values under the keys `a` and `b`.
Json json_of(const Change& change, const char* a, const char* b);

}  // namespace millrace
