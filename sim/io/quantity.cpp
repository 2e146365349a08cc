#include "sim/io/quantity.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>
#include <cmath>

#include "sim/io/files/text_file.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t kilo = 1'000, mega = kilo * kilo, giga = mega * kilo, tera = giga * kilo;

constexpr auto sizes = std::to_array<UnitName>({{"TiB", 1ULL << 40U},
                                                {"GiB", 1U << 30U},
                                                {"MiB", 1U << 20U},
                                                {"KiB", 1U << 10U},
                                                {"B", 1},
                                                {"KB", kilo},
                                                {"MB", mega},
                                                {"GB", giga},
                                                {"TB", tera}});
constexpr auto times = std::to_array<UnitName>({{"s", tera},
                                                {"ms", giga},
                                                {"us", mega},
                                                {"ns", kilo},
                                                {"ps", 1},
                                                {"\u00B5s", mega},
                                                {"\u03BCs", mega}});
constexpr auto cycles = std::to_array<UnitName>({{"cycles", 1}, {"cycle", 1}});
constexpr auto frequencies =
    std::to_array<UnitName>({{"GHz", giga}, {"MHz", mega}, {"kHz", kilo}, {"Hz", 1}});
constexpr auto bandwidths = std::to_array<UnitName>({{"TB/s", tera},
                                                     {"GB/s", giga},
                                                     {"MB/s", mega},
                                                     {"KB/s", kilo},
                                                     {"B/s", 1},
                                                     {"GiB/s", 1U << 30U},
                                                     {"MiB/s", 1U << 20U}});

// "Mb" and "Gb/s" are bits; "mb" is only someone not using the shift key.
bool means_bits(std::string_view unit) {
  return unit.find('b') != std::string_view::npos && unit.front() >= 'A' && unit.front() <= 'Z';
}

}  // namespace

const UnitSystem size_units{sizes, false};
const UnitSystem time_units{times, true};
const UnitSystem cycle_units{cycles, false};
const UnitSystem frequency_units{frequencies, true};
const UnitSystem bandwidth_units{bandwidths, true};

std::optional<long double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  long double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc{} || end != text.end() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::optional<std::uint64_t> UnitSystem::parse(std::string_view text) const {
  const std::string clean = trimmed(text);
  const std::size_t digits = clean.find_last_of("0123456789") + 1;
  const std::optional<long double> number = parse_number(std::string_view(clean).substr(0, digits));
  const std::string name = trimmed(std::string_view(clean).substr(digits));
  const auto unit = std::ranges::find_if(
      units, [&name](const UnitName& each) { return boost::iequals(each.name, name); });
  if (!number || unit == units.end() || means_bits(name)) return std::nullopt;

  const long double amount = *number * unit->factor;
  const long double whole = std::round(amount);
  const long double tolerance = amount * (rounds ? 1e-2L : 1e-15L);
  if (amount < 0 || amount > 0x1p62L || std::abs(amount - whole) > tolerance) return std::nullopt;
  return static_cast<std::uint64_t>(whole);
}

std::string UnitSystem::format(std::uint64_t amount) const {
  const auto unit = std::ranges::find_if(units, [amount](const UnitName& each) {
    return each.factor == 1 || (amount != 0 && amount % each.factor == 0);
  });
  return fmt::format("{} {}", amount / unit->factor, unit->name);
}

std::string UnitSystem::unit_names() const {
  std::string names;
  for (const UnitName& unit : units) {
    const bool is_alias =
        std::ranges::find(units, unit.factor, &UnitName::factor)->name != unit.name;
    if (!is_alias) names.append(names.empty() ? "" : ", ").append(unit.name);
  }
  return names;
}

std::string to_text(Bytes size) {
  return size_units.format(size.count());
}

std::string to_text(Delay delay) {
  if (const auto* time = std::get_if<Time>(&delay)) return time_units.format(time->count());
  return cycle_units.format(std::get<Cycles>(delay).count());
}

std::string to_text(Clock clock) {
  return frequency_units.format(clock.hertz());
}

}  // namespace millrace
