#pragma once

#include <functional>
#include <set>

#include "models/host/host_thread.hpp"
#include "sim/runtime/fast_forward/cache_warmer.hpp"
#include "sim/runtime/fast_forward/credit.hpp"
#include "sim/runtime/fast_forward/known_windows.hpp"
#include "sim/runtime/fast_forward/ledger.hpp"
#include "sim/runtime/fast_forward/long_transfers.hpp"
#include "sim/runtime/fast_forward/run_cost.hpp"
#include "sim/runtime/path_tracker.hpp"

namespace millrace {

// Leaves out periods of the stretches that a stream's source marks, once they are seen to be
// steady, and credits the run with what they would have taken. The machine never learns of it: it
// just runs a shorter stretch. So the kernel's clock falls behind the run's by the time that is
// left out.
//
// The stream tells it of each task's life, by the task's age. Periods are left out where tasks are
// admitted, but their credit counts only from when all earlier tasks have ended.
class FastForward {
 public:
  // What a task must carry from its admission to its end.
  struct Tag {
    Time shift;  // The periods that are left out before it take this long.
    std::shared_ptr<OperationRecord> operation;
  };
  struct Decision {
    bool waits = false;            // Admit nothing more for now, and ask again.
    std::uint64_t periods = 0;     // Leave out this many.
    std::uint64_t operations = 0;  // Those have this many whole operations.
    Time host_lead;                // The host gains this much on the device in those.
  };

  FastForward(const Soc& soc, TaskSource& source, OperationLog& log, EnergyMeter& energy);

  // The stream takes its tasks from here.
  TaskSource& source() { return warmer_ ? *warmer_ : source_; }
  // The stream admits `window` tasks at a time, and `host` launches them. `awaits_a_time` tells
  // whether a task waits only for its moment to come.
  void begin(std::uint64_t window, HostThread& host, std::function<bool()> awaits_a_time);
  LongTransfers& transfers() { return transfers_; }
  void record_in(Recorder* recorder) { ledger_.record_in(recorder); }

  // `age` is that of the last task before the mark.
  void reach(const PeriodMark& mark, std::uint64_t age, const PathTracker& path);
  // Decides how to go on from the last mark that was reached.
  Decision decide();
  // Call it for each operation of the periods that are left out, with its row if it has one.
  void leave_out_operation(std::optional<std::size_t> row);

  // The host has launched an operation that is admitted.
  void count_launch() { ++demand_.launches; }
  // A task that opens or closes an operation never starts.
  Tag admit(const Task& task, std::uint64_t age, std::optional<std::size_t> row, double progress);
  // The task that was admitted last waits for none younger than this.
  void note_blocker(std::uint64_t age);
  void start(std::uint64_t age);
  // The span is on the kernel's clock.
  void end(const Tag& tag, std::size_t row, TimeSpan span);
  void retire(std::uint64_t age, const PathTracker& path);

  // Leaves out a time in which the machine only waits, and all its tasks with it.
  void idle_for(Time time, Cause cause);

  // It covers the periods whose credit counts by now.
  const Ledger& ledger() const { return ledger_; }
  // Moves the rows to the run's clock, at the end of the run.
  void correct(std::deque<OperationResult>& rows) const;

 private:
  struct Stretch;
  struct Skip;
  // A mark that waits for the tasks before it to end. It has a boundary or a skip.
  struct Milestone {
    std::uint64_t age;
    std::shared_ptr<Stretch> stretch;
    std::optional<Boundary> boundary;
    std::shared_ptr<Skip> skip;
  };

  void judge_by_admission(Stretch& stretch, const Boundary& reached);
  void foresee_dram_work() const;
  std::uint64_t periods_to_keep(const Stretch& stretch, double period) const;
  bool is_worth_skipping(const Stretch& stretch, double period) const;
  bool may_hold_admission(const Stretch& stretch) const;
  bool may_stand_alone(const Stretch& stretch) const;
  bool awaits_first_period(const Stretch& stretch) const;
  void weigh_gain();
  std::optional<Credit> credit_for(Stretch& stretch, std::uint64_t most_periods);
  Decision skip(Credit granted);
  std::shared_ptr<OperationRecord> add_record(std::optional<std::size_t> row,
                                              std::size_t stretches);
  void credit_row(std::size_t row, const RowWork& work);
  void pass_milestones(const PathTracker& path);
  void observe(Stretch& stretch, Boundary boundary, const PathTracker& path);
  void trust(Stretch& stretch, SteadyWindow window);
  void borrow(Stretch& stretch, const std::shared_ptr<TrustedWindow>& known);
  bool may_skip_within_copies() const;
  void count(const Skip& skip);
  void count_within_copies(const Credit& credit);

  const Soc& soc_;
  TaskSource& source_;
  OperationLog& log_;
  EnergyMeter& energy_;
  DemandCounter counter_;
  Time refresh_interval_;
  Time prefetch_time_;  // DRAM fills L2 in this time.
  std::uint64_t window_ = 0;
  HostThread* host_ = nullptr;
  std::function<bool()> awaits_a_time_;
  std::optional<CacheWarmer> warmer_;
  KnownWindows known_;
  LongTransfers transfers_;

  // Admission is within these stretches, of which the innermost comes last.
  std::vector<std::shared_ptr<Stretch>> stretches_;
  Demand demand_;  // It grows only within stretches.
  Time shift_;
  std::optional<std::size_t> open_row_;
  std::shared_ptr<OperationRecord> open_record_;
  std::shared_ptr<Skip> last_skip_;
  std::uint64_t open_age_ = 0;  // The latest operation has the tasks from this age on.
  RunCost cost_{soc_};

  std::set<std::uint64_t> unfinished_;
  std::uint64_t youngest_started_ = 0;
  std::deque<Milestone> milestones_;

  Ledger ledger_{soc_};
  RowTimes rows_;
};

}  // namespace millrace
