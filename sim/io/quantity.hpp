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
  std::span<const UnitName> units;  // format() prefers the earlier ones
  bool rounds;                      // whether parse() rounds to the smallest unit

  // Reads text such as "8MiB" or "1.5 GHz". Returns nothing if it is not a quantity of this kind.
  std::optional<std::uint64_t> parse(std::string_view text) const;
  // The text is exact, so parse() gives the same amount back.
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

// Returns nothing unless the whole of `text` is a finite number.
std::optional<long double> parse_number(std::string_view text);

}  // namespace millrace
