#include "sim/study/fit/varied_key.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "sim/io/errors.hpp"
#include "sim/io/files/table_file.hpp"
#include "sim/io/files/text_file.hpp"
#include "sim/result/study/setting.hpp"

namespace millrace {
namespace {

double power_below(double base, double amount) {
  return std::pow(base, std::floor(std::log(amount) / std::log(base)));
}

}  // namespace

VariedKey::VariedKey(const std::string& text, const Check& check) {
  const std::string where = "--vary " + text;
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.find(':', equals);
  if (colon == std::string::npos)
    throw InputError(where, "expected KEY=LOW:HIGH, such as dram.controller.latency=0:200ns");
  key_ = trimmed(text.substr(0, equals));
  read_range(trimmed(text.substr(equals + 1, colon - equals - 1)), trimmed(text.substr(colon + 1)),
             where);
  try {
    for (const double end : {low_, high_}) check(key_ + "=" + text_of(end));
  } catch (const InputError& error) {
    throw InputError(where, error.what());
  }
  find_grid(check);
}

void VariedKey::read_range(const std::string& low, const std::string& high,
                           const std::string& where) {
  units_ = units_of(high);
  const std::string unit =
      units_ != nullptr ? split_number(high).value_or(NumberAndUnit{}).unit : "";
  // A bare LOW has the unit of HIGH.
  const std::optional<double> from = amount_in(parse_number(low) ? low + unit : low);
  const std::optional<double> to = amount_in(high);
  if (!from || !to)
    throw InputError(where, "LOW and HIGH must be two numbers, or two quantities of one kind");
  if (*from < 0 || *from >= *to) throw InputError(where, "expected 0 <= LOW < HIGH");
  low_ = *from;
  high_ = *to;
  if (units_ == nullptr) return;
  unit_ =
      *std::ranges::find(units_->units, units_->parse("1" + unit).value_or(1), &UnitName::factor);
}

// The rules of a key may involve other keys, so the config's own checks are asked.
void VariedKey::find_grid(const Check& check) {
  const auto takes = [&](double amount) {
    try {
      check(key_ + "=" + text_of(amount));
      return true;
    } catch (const InputError&) {
      return false;
    }
  };
  if (units_ != nullptr ? units_->rounds : takes(low_ + std::min(high_ - low_, 1.0) / 3)) return;
  grid_ = Grid::multiples;
  for (; std::fmod(low_, multiple_) == 0 && std::fmod(high_, multiple_) == 0; multiple_ *= 2) {
    const double middle = std::round((low_ + high_) / 2 / multiple_) * multiple_;
    if (takes(low_ + multiple_) && takes(middle) && takes(high_ - multiple_)) return;
  }
  grid_ = Grid::powers_of_two;
}

std::optional<double> VariedKey::amount_in(const std::string& value) const {
  if (const std::optional<long double> number = parse_number(value)) {
    // Zero needs no unit, and neither do some counts of cycles.
    if (units_ != nullptr && units_ != &cycle_units && *number != 0) return std::nullopt;
    return static_cast<double>(*number);
  }
  const UnitSystem* units = units_of(value);
  return units != nullptr && (units == units_ || amount_of(value) == 0) ? amount_of(value)
                                                                        : std::nullopt;
}

// Values are round, to about three digits of the value or of the range.
double VariedKey::step_near(double amount) const {
  const double scale = std::min(low_ > 0 ? amount : std::max(amount, high_ / 100), high_ - low_);
  if (grid_ == Grid::any)
    return std::max(power_below(10, scale / 200), units_ != nullptr ? 1. : 0.);
  return units_ == &size_units ? std::max(multiple_, power_below(2, scale / 128)) : multiple_;
}

double VariedKey::amount_at(double position) const {
  if (position <= 0) return low_;
  if (position >= 1) return high_;
  const double amount = low_ > 0 ? low_ * std::pow(high_ / low_, position) : high_ * position;
  const double step = step_near(amount);
  return std::clamp(grid_ == Grid::powers_of_two ? std::exp2(std::round(std::log2(amount)))
                                                 : std::round(amount / step) * step,
                    low_, high_);
}

double VariedKey::position_of(double amount) const {
  return low_ > 0 ? std::log(amount / low_) / std::log(high_ / low_) : amount / high_;
}

double VariedKey::moved(double position, double distance) const {
  for (;; distance *= 1.25) {
    const double next = snapped(position + distance);
    if (next != position || position + distance <= 0 || position + distance >= 1) return next;
  }
}

double VariedKey::position_near(const std::string& value) const {
  const std::optional<double> amount = amount_in(value);
  return snapped(amount ? position_of(std::clamp(*amount, low_, high_)) : 0.5);
}

std::string VariedKey::text_of(double amount) const {
  if (units_ == &size_units) return units_->format(static_cast<std::uint64_t>(amount));
  const std::string number = fmt::format("{:.15g}", amount / static_cast<double>(unit_.factor));
  return units_ != nullptr ? fmt::format("{} {}", number, unit_.name) : number;
}

}  // namespace millrace
