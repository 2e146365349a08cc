#pragma once

#include <span>

#include "sim/runtime/fast_forward/row_times.hpp"
#include "sim/soc/tally.hpp"

namespace millrace {

// The time between two refreshes of DRAM, which sets the scale of what counts as long.
Time refresh_interval_of(const Config& config);
// The time in which DRAM could supply all that L2 holds, and `more`.
Time time_to_fill_l2(const MemoryMap& memories, Bytes more = 0_B);

// The moment at which all tasks before a period's mark have ended.
struct Moment {
  std::uint64_t periods = 0;  // The stretch has had this many before it.
  Time time;
  std::uint64_t requests = 0;  // So many have been simulated in the whole run.
};

// How much of a sample a span is. It is measured in refresh intervals, each of which counts up to
// four times if it holds many requests.
double weight_between(const Moment& earlier, const Moment& later, Time refresh_interval);

// Such a moment, with the work that led up to it.
struct Boundary : Moment {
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
  // Some of its last laps.
  struct Tail {
    std::uint64_t periods;
    Demand demand;
  };
  std::vector<Tail> tails{};  // The longest comes first.

  std::uint64_t periods() const { return last->boundary.periods - first->boundary.periods; }
  Time length() const { return last->boundary.time - first->boundary.time; }
  std::uint64_t requests() const { return last->boundary.requests - first->boundary.requests; }
  double period() const { return length().real() / static_cast<double>(periods()); }
  std::uint64_t periods_of_a_lap() const {
    return tails.empty() ? periods() : tails.back().periods;
  }
  Demand demand() const;
  // How many times over it replaced all lines of the cache, if there is one.
  double turnovers(const Config& config) const;
  // What its critical path was spent on.
  TimeByCause path() const;
  // Its last laps, as many as fit in so many periods. It is null if none does.
  const Tail* tail(std::uint64_t most_periods) const;
  // Rounds a number of periods down to whole windows and a tail.
  std::uint64_t in_whole_laps(std::uint64_t count) const;
  // The number of requests in the rarest direction of any memory but L1 that had some.
  std::uint64_t fewest_requests(const MemoryMap& memories) const;
};

// Watches the periods of one stretch end, and tells when they are steady. It takes a snapshot after
// each lap, which is as many whole periods as weigh a few DRAM refresh intervals.
class StretchObserver {
 public:
  // With `streams_drift`, nothing brings the units back into step from period to period.
  StretchObserver(const Config& config, const MemoryMap& memories, bool streams_drift);

  bool wants_snapshot_at(const Moment& moment) const;
  // Returns the longest steady window that ends with this snapshot, if there is one.
  std::optional<SteadyWindow> add(Snapshot snapshot);
  // Returns the last lap if it is a single period, and long enough to be a window by itself.
  std::optional<SteadyWindow> last_long_lap() const;
  // Does the same if a second measurement of the period agrees with it.
  std::optional<SteadyWindow> last_long_lap(Time period) const;
  // Returns whether the periods from `earlier` to `later` are a lap, and went as those of `known`,
  // a window of another stretch, did.
  bool repeats(const SteadyWindow& known, const Boundary& earlier, const Boundary& later) const;
  // Returns whether a lap that repeats `known` ends here. Call it with every boundary.
  bool confirms(const SteadyWindow& known, const Boundary& boundary);
  // Both forget the laps so far. After the second, a steady window must be half as long again as
  // `used`.
  void restart();
  void outdo(const SteadyWindow& used);

 private:
  using Snapshots = std::vector<std::shared_ptr<const Snapshot>>;
  static constexpr double usual_lap = 4;  // This is a weight.

  double weight_of(const SteadyWindow& window) const;
  // `ends` has the start of some laps, and then the end of each.
  std::optional<SteadyWindow> longest_window(std::span<const Snapshots::value_type> ends,
                                             double tolerance) const;
  bool has_even_pace(std::span<const Snapshots::value_type> ends, double tolerance) const;
  bool outlasts_chance(const SteadyWindow& window) const;
  bool can_last(const SteadyWindow& window) const;

  const Config& config_;
  const MemoryMap& memories_;
  bool streams_drift_;

  Time refresh_interval_, shortest_window_;
  double lightest_lap_ = usual_lap;
  std::optional<Boundary> confirming_since_;
  Snapshots snapshots_;
};

}  // namespace millrace
