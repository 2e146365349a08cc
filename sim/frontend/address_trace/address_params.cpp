#include "sim/frontend/address_trace/address_params.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <charconv>

#include "sim/frontend/address_trace/address_header.hpp"
#include "sim/frontend/address_trace/address_line.hpp"
#include "sim/io/errors.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/io/quantity.hpp"

namespace millrace {
namespace {

constexpr std::size_t most_in_flight = 4096;

std::optional<std::size_t> count_in_digits(std::string_view text) {
  std::size_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

Clock read_trace_clock(const std::string& value, const std::string& where) {
  const std::uint64_t hertz = frequency_units.parse(value).value_or(0);
  if (hertz != 0 && hertz <= picoseconds_per_second) return Clock::from_hertz(hertz);
  const std::uint64_t period = time_units.parse(value).value_or(0);
  if (period != 0 && period <= picoseconds_per_second) return Clock::from_period(Time{period});
  throw InputError(
      where, "expected a frequency from 1 Hz to 1000 GHz or its period, such as 1600MHz or 625ps");
}

Bytes read_request_size(const std::string& value, const std::string& where) {
  const Bytes size{size_units.parse(value).value_or(count_in_digits(value).value_or(0))};
  if (std::has_single_bit(size.count()) && size <= longest_request) return size;
  throw InputError(where, "expected a power of two from 1 B to " + to_text(longest_request));
}

Cells read_column_list(const std::string& value, const std::string& where) {
  try {
    Cells titles = listed_titles(value);
    trace_columns_titled(titles);
    return titles;
  } catch (const AddressLineError& error) {
    throw InputError(where, error.what());
  }
}

void set_address_param(AddressParams& params, const std::string& setting) {
  const std::string where = "--param " + setting;
  const std::size_t equals = setting.find('=');
  if (equals == std::string::npos)
    throw InputError(where, "expected NAME=VALUE, such as at=core:0");
  const std::string name = trimmed(setting.substr(0, equals));
  const std::string as_typed = trimmed(setting.substr(equals + 1));
  const std::string value = boost::to_lower_copy(as_typed);
  if (name == "at") {
    params.core = value.starts_with("core:") ? count_in_digits(value.substr(5)) : std::nullopt;
    if (!params.core && value != "dram") throw InputError(where, "expected dram or core:N");
  } else if (name == "in_flight") {
    params.in_flight = count_in_digits(value).value_or(0);
    if (params.in_flight == 0 || params.in_flight > most_in_flight) {
      throw InputError(where, fmt::format("expected a number from 1 to {}", most_in_flight));
    }
  } else if (name == "beyond") {
    params.wraps = value == "wrap";
    if (!params.wraps && value != "refuse") throw InputError(where, "expected refuse or wrap");
  } else if (name == "clock") {
    params.clock = read_trace_clock(as_typed, where);
  } else if (name == "request_size") {
    params.request_size = read_request_size(as_typed, where);
  } else if (name == "columns") {
    params.columns = read_column_list(value, where);
  } else if (name == "address_base") {
    if (value != "10" && value != "16") throw InputError(where, "expected 10 or 16");
    params.address_base = value == "10" ? 10 : 16;
  } else {
    throw InputError(where, unknown_name("parameter", name,
                                         {"at", "in_flight", "beyond", "clock", "request_size",
                                          "columns", "address_base"}));
  }
}

}  // namespace

AddressParams::AddressParams(const std::vector<std::string>& settings) {
  for (const std::string& setting : settings) set_address_param(*this, setting);
  const auto limit = std::ranges::find_if(settings, [](const std::string& setting) {
    return trimmed(setting).starts_with("in_flight");
  });
  if (limit != settings.end() && !core) {
    throw InputError("--param " + *limit,
                     "at the controller only its queues limit requests; add --param at=core:0");
  }
}

std::string trace_clock_text(Clock clock) {
  if (Clock::from_hertz(clock.hertz()) == clock) return to_text(clock);
  return time_units.format(clock.time_of(1_cycles).count());
}

}  // namespace millrace
