#pragma once

#include "sim/runtime/fast_forward/row_times.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {

// The time between two refreshes of DRAM, which sets the scale of what counts as long.
Time refresh_interval_of(const Config& config);

// The moment at which all tasks before a period's mark have ended.
struct Boundary {
  std::uint64_t periods = 0;  // The stretch has had this many before it.
  Time time;
  Demand demand;                // This adds up all tasks before it.
  OperationRecords operations;  // These are the operations of the period that it ends.
};

// A boundary with the machine's counts at that moment.
struct Snapshot {
  Boundary boundary;

  Tally tally;
  TimeByCause path;
};

// Some consecutive periods that were found to be steady.
struct SteadyWindow {
  std::shared_ptr<const Snapshot> first, last;
  std::vector<std::shared_ptr<const Snapshot>> between{};  // These end its other laps, in order.

  std::uint64_t periods() const { return last->boundary.periods - first->boundary.periods; }
  Time length() const { return last->boundary.time - first->boundary.time; }
  double period() const { return length().real() / static_cast<double>(periods()); }
  Demand demand() const;
  // Its last laps, as many as fit in so many periods. That may be none.
  SteadyWindow tail(std::uint64_t most_periods) const;
  // Rounds a number of periods down to whole windows and a tail.
  std::uint64_t in_whole_laps(std::uint64_t count) const;
  // The number of requests in the rarest direction of any memory but L1 that had some.
  std::uint64_t fewest_requests(const MemoryMap& memories) const;
};

// Watches the periods of one stretch end, and tells when they are steady. It takes a snapshot after
// each lap, which is as many whole periods as last a few DRAM refreshes.
class StretchObserver {
 public:
  StretchObserver(const Config& config, const MemoryMap& memories);

  bool wants_snapshot_at(Time time) const;
  // Returns the longest steady window that ends with this snapshot, if there is one.
  std::optional<SteadyWindow> add(Snapshot snapshot);
  // Returns the last lap if it is long, and a second measurement of the period agrees with it.
  std::optional<SteadyWindow> last_lap_if_it_matches(Time period) const;
  // Forgets the laps so far. The next steady window must be at least this long.
  void restart(Time shortest_window);

 private:
  bool has_even_pace(std::size_t first) const;
  bool can_last(const SteadyWindow& window) const;

  const Config& config_;
  const MemoryMap& memories_;
  Time refresh_interval_, shortest_lap_, shortest_window_;
  std::vector<std::shared_ptr<const Snapshot>> snapshots_;
};

}  // namespace millrace
