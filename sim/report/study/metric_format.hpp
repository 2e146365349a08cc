#pragma once

#include "sim/io/json/json.hpp"
#include "sim/result/study/compare.hpp"

namespace millrace {

// Writes a metric for people: rounded, in the unit that its path names, or "-" if it is absent.
std::string metric_text(std::string_view path, const std::optional<MetricValue>& value);
// Writes the relative change, such as "+1.25%", or nothing if there is none.
std::string share_text(const Change& change);

// A whole number stays an integer, and an absent one becomes null.
Json number_json(std::optional<double> number);
Json json_of(const std::optional<MetricValue>& value);
// Returns the change's name, and its two values under the keys `a` and `b`.
Json json_of(const Change& change, const char* a, const char* b);

}  // namespace millrace
