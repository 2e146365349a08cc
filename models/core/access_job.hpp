#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "models/kit/stats/traffic.hpp"

namespace millrace {

struct Owner;

struct Access {
  AddressRange range;
  bool is_write;
  std::optional<Time> not_before;  // This counts from the start of the job.
  // A load then stores its bytes here. The pair counts as one access in flight.
  std::optional<AddressRange> store;
};

// A stream of a core's own loads and stores.
struct AccessJob {
  // Gives the next access, or nothing at the end.
  std::function<std::optional<Access>()> next;
  std::size_t most_in_flight;
  // If this is set, latencies count from `not_before`, or else from when the access was next in
  // line. Otherwise they count from its issue.
  bool counts_waiting = false;
  std::shared_ptr<Traffic> traffic;  // If given, this also counts the job's accesses.
  // Whether a load hands real bytes to a `store` of its own size. It changes no timing.
  bool carries_data = false;
  Owner* owner = nullptr;
};

}  // namespace millrace
