#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/kit/base/clock.hpp"
#include "sim/io/files/cells.hpp"

namespace millrace {

struct AddressParams {
  // Each of `settings` is NAME=VALUE.
  explicit AddressParams(const std::vector<std::string>& settings);

  std::optional<std::size_t> core;  // Without a core, requests go straight to the controller.
  std::size_t in_flight = 64;
  bool wraps = false;  // Addresses beyond the memory wrap around, instead of being refused.
  std::optional<Clock> clock;
  std::optional<Bytes> request_size;
  Cells columns;  // These titles replace a header's.
  unsigned address_base = 0;
};

// Formats a clock for the `clock` parameter: as a frequency, or as a period if that is not exact.
std::string trace_clock_text(Clock clock);

}  // namespace millrace
