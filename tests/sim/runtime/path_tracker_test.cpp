#include "sim/runtime/path_tracker.hpp"

#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Feeds a tracker the tasks of one operation, as the sequencer would.
class TrackedOperation {
 public:
  // A task's number is that of its core too, so each has a lane of its own.
  void start(std::size_t task, Time now) { tracker_.start(command(task), now, 0, Time{}); }
  // It spent `time` on `cause`. A load that runs ahead does not start its operation.
  void end(std::size_t task, Time now, Cause cause, Time time, bool runs_ahead = false) {
    TimeByCause waits;
    waits.add(cause, time.real());
    if (!runs_ahead) op.start = std::min(op.start, now - time);
    op.end = now;
    tracker_.end(command(task), task + 1, {now - time, now - time, waits}, 0, op);
  }
  // As tracked, before any rounding to the duration.
  double ns_of(Cause cause) const { return op.path.waits()[cause] / 1e3; }

  OperationResult op;

 private:
  static PathTracker::Command command(std::size_t task) {
    return {task, {Unit::Kind::engine, task}};
  }

  PathTracker tracker_{Time{}};
};

TEST_CASE("critical path: of a load that ran ahead only the part in its operation counts") {
  TrackedOperation tracked;
  tracked.start(0, 0_ns);
  tracked.start(1, 60_ns);
  tracked.end(1, 80_ns, cause::macs, 20_ns);
  tracked.end(0, 100_ns, cause::dram_bandwidth, 100_ns, true);
  CHECK(tracked.ns_of(cause::dram_bandwidth) == Approx(40));

  tracked.start(2, 100_ns);
  tracked.end(2, 130_ns, cause::macs, 30_ns);
  CHECK(tracked.ns_of(cause::dram_bandwidth) == Approx(40));
  CHECK(tracked.ns_of(cause::macs) == Approx(30));
}

TEST_CASE("critical path: a task that began first explains the start of its operation") {
  TrackedOperation tracked;
  tracked.start(0, 0_ns);
  tracked.start(1, 30_ns);
  tracked.end(1, 40_ns, cause::macs, 10_ns);
  tracked.start(2, 40_ns);
  tracked.end(0, 50_ns, cause::dram_bandwidth, 50_ns);
  tracked.end(2, 100_ns, cause::macs, 60_ns);
  CHECK(tracked.ns_of(cause::dram_bandwidth) == Approx(30));
  CHECK(tracked.ns_of(cause::macs) == Approx(70));
}

TEST_CASE("critical path: waits that do not add up are refused, not stretched") {
  TimeByCause waits;
  waits.add(cause::macs, (99_ns).real());
  CHECK_THROWS_WITH(CriticalPath(waits, 100_ns), Catch::Contains("has 99 of 100 ns"));
}

TEST_CASE("critical path: time of a cause that no block declares is refused") {
  const auto* free_slot = std::ranges::find(causes_by_slot, "", &CauseInfo::name);
  REQUIRE(free_slot != causes_by_slot.end());
  TimeByCause waits;
  waits.add(static_cast<Cause>(free_slot - causes_by_slot.begin()), (100_ns).real());
  CHECK_THROWS_WITH(CriticalPath(waits, 100_ns), Catch::Contains("missing from all_causes"));
}

}  // namespace
}  // namespace millrace::test
