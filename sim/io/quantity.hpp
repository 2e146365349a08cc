#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "models/kit/base/clock.hpp"

namespace millrace {

struct UnitName {
  std::string_view name;
  std::uint64_t factor;
};

// The ways to write one kind of quantity.
struct UnitSystem {
  std::span<const UnitName> units;  // the preferred first
  bool rounds;                      // to a whole number of the smallest unit

  // "8MiB", "1.5 GHz". Nothing if the text is not of this kind.
  std::optional<std::uint64_t> parse(std::string_view text) const;
  // Exact, so that it parses back.
  std::string format(std::uint64_t amount) const;
  std::string unit_names() const;
};

extern const UnitSystem size_units;
extern const UnitSystem time_units;
extern const UnitSystem cycle_units;
extern const UnitSystem frequency_units;
extern const UnitSystem bandwidth_units;

std::string to_text(Bytes size);
std::string to_text(Delay delay);
std::string to_text(Clock clock);

// The whole of `text` as a finite number.
std::optional<long double> parse_number(std::string_view text);

}  // namespace millrace
