#pragma once

#include "sim/io/json/json.hpp"
#include "sim/result/study/compare.hpp"

namespace millrace {

// For people: rounded, in the unit that its path names. "-" if it is absent.
std::string metric_text(std::string_view path, const std::optional<MetricValue>& value);
// "+1.25%"; nothing if it has no share.
std::string share_text(const Change& change);

// A whole number stays whole, and what is absent is null.
Json number_json(std::optional<double> number);
Json json_of(const std::optional<MetricValue>& value);
// Its name, and its two values under these keys.
Json json_of(const Change& change, const char* a, const char* b);

}  // namespace millrace
