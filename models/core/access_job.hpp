#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "models/kit/stats/traffic.hpp"

namespace millrace {

struct Access {
  AddressRange range;
  bool is_write;
  std::optional<Time> not_before;     // from the start of its job
  std::optional<AddressRange> store;  // where a load puts its bytes; the two count as one in flight
};

// A stream of a core's own loads and stores.
struct AccessJob {
  // Gives the next access, or nothing at the end.
  std::function<std::optional<Access>()> next;
  std::size_t most_in_flight;
  // Latencies then count from `not_before`, or without one from when the access was next in line.
  // Otherwise they count from its issue.
  bool counts_waiting = false;
  std::shared_ptr<Traffic> traffic;  // if given, the job's own accesses are counted there too
  // Whether a load hands real bytes to a `store` of its own size. It changes no timing.
  bool carries_data = false;
};

}  // namespace millrace
