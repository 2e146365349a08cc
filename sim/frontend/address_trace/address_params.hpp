#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/kit/base/clock.hpp"
#include "sim/io/files/cells.hpp"

namespace millrace {

// The parameters of an address trace.
struct AddressParams {
  // Each of `settings` is NAME=VALUE.
  explicit AddressParams(const std::vector<std::string>& settings);

  std::optional<std::size_t> core;  // that issues the requests; none at the controller
  std::size_t in_flight = 64;
  bool wraps = false;  // addresses beyond the memory wrap around, instead of being refused
  std::optional<Clock> clock;
  std::optional<Bytes> request_size;
  Cells columns;  // these titles replace a header's
  unsigned address_base = 0;
};

// As `clock` takes it: a frequency, or a period where no whole frequency is exact.
std::string trace_clock_text(Clock clock);

}  // namespace millrace
