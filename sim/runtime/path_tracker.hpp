#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "models/kit/stats/completion.hpp"
#include "sim/machine/unit.hpp"
#include "sim/result/result.hpp"

namespace millrace {

// Follows the critical path forwards. Each task's end carries the totals of whatever it last waited
// for, plus its own, so no graph is kept. The sequencer takes no time, so what lets a task start
// has ended at that very moment, or is the host.
class PathTracker {
 public:
  struct Command {
    std::size_t id;  // No two that run at a time have the same.
    Unit unit;
  };

  // `notice` is what the host pays each time that it waits for the device.
  explicit PathTracker(Time notice) : notice_(notice) {}

  // `released_by` is the mark of the last task that it waited for, and `launched` when the host
  // let it go.
  void start(Command command, Time now, std::uint64_t released_by, Time launched);
  // `op` is row number `row`, whose start and end take this task in already.
  void end(Command command, std::uint64_t mark, const Ending& ending, std::size_t row,
           OperationResult& op);
  // Does the same for a task that takes no time, which may still make its operation longer.
  void end_at_once(std::uint64_t released_by, Time launched, std::size_t row,
                   OperationResult& op) const;
  void host_waits(Time now);
  // Notes that the workload itself, and not the host, has held a task back until now.
  void pace(Time now) { paced_until_ = now; }
  // The path to the last task that has ended.
  TimeByCause so_far() const { return ended_.empty() ? TimeByCause{} : ended_.back().path.whole; }

  // The last task ended at `work_end`, the host knew at `noticed`, and the cache's last write-back
  // ended by `settled`.
  TimeByCause finish(Time work_end, Time noticed, Time settled) const;

 private:
  static constexpr std::size_t no_row = -1;
  struct Path {
    Time time;
    TimeByCause whole;  // This counts since the run began.
    std::size_t row = no_row;
    TimeByCause own;  // This counts within that row.
    Time own_since;
  };
  struct Ended {
    Path path;
    std::uint64_t mark;
    std::optional<std::size_t> core;
  };
  // A lane has commands that follow each other: all those of a unit, or one stream of a core's
  // accesses.
  struct Lane {
    Path path;
    std::size_t running = 0;
  };

  Lane& lane_of(Command command);
  Path path_to(Time now, std::uint64_t released_by, Time launched,
               std::optional<std::size_t> core) const;
  const Path* ended_at(Time now, std::uint64_t mark, std::optional<std::size_t> core) const;
  Path host_path(Time now) const;
  static void extend(Path& path, const TimeByCause& waits, std::size_t row, OperationResult& op);
  static void enter_row(Path& path, std::size_t row, const OperationResult& op);

  Time notice_;
  std::map<std::tuple<Unit::Kind, std::size_t, std::size_t>, Lane> lanes_;
  std::vector<Ended> ended_;  // These ended at the latest moment at which any did.
  Path host_base_;            // It leads to the work that the host last waited for.
  Time notices_;              // The host has paid these since then.
  Time paced_until_ = Time::max();
};

}  // namespace millrace
