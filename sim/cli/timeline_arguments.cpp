#include "sim/cli/timeline_arguments.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sim/io/errors.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

TimeWindow parse_window(const std::string& text) {
  const auto fail = [&text](const std::string& reason) {
    throw InputError("--timeline-window " + text, reason);
  };
  const std::size_t colon = text.find(':');
  if (colon == std::string::npos) fail("expected FROM:UNTIL, such as 10us:20us, :20us or 1ms:");
  const auto time_of = [&](const std::string& part, Time if_empty) {
    if (part.empty()) return if_empty;
    const std::optional<std::uint64_t> time = part == "0" ? 0 : time_units.parse(part);
    if (!time) fail(fmt::format("'{}' is not a time in {}", part, time_units.unit_names()));
    return Time{*time};
  };
  const TimeWindow window{time_of(text.substr(0, colon), Time{}),
                          time_of(text.substr(colon + 1), Time::max())};
  if (window.from >= window.until) fail("it must end after it begins");
  return window;
}

std::size_t parse_slices(const std::string& text) {
  const std::optional<long double> count = parse_number(text);
  if (!count || *count < 1 || *count > 1e9 || *count != std::floor(*count)) {
    throw InputError("--timeline-slices " + text, "expected a whole number from 1 to 1000000000");
  }
  return static_cast<std::size_t>(*count);
}

}  // namespace

TimelineOptions timeline_options(const Arguments& arguments) {
  TimelineOptions options;
  if (!arguments.timeline_window.empty()) options.window = parse_window(arguments.timeline_window);
  if (!arguments.timeline_slices.empty()) options.slices = parse_slices(arguments.timeline_slices);
  return options;
}

}  // namespace millrace
