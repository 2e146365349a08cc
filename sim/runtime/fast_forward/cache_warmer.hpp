#pragma once

#include <deque>
#include <map>
#include <unordered_set>
#include <vector>

#include "models/cache/tag_array.hpp"
#include "sim/runtime/fast_forward/observer.hpp"

namespace millrace {

// Stands between the compiler and the stream where L2 is a cache, since what a cache holds depends
// on all that went before. The periods that are left out are still compiled, and their accesses
// change a copy of the cache's tags, in the order of their tasks and in no time. That also shows
// whether they miss as the steady window did. A period that does not is undone, and handed on to be
// simulated. The cache gets the copy once all earlier tasks have ended.
class CacheWarmer : public TaskSource {
 public:
  // What some periods asked for, and what the cache made of it.
  struct Passed {
    std::uint64_t periods = 0;
    Demand demand;
    CacheStats cache;
    bool met_other_misses = false;  // The next period does not miss as the window did.
  };

  CacheWarmer(TaskSource& source, const Soc& soc, const DemandCounter& counter)
      : source_(source), soc_(soc), counter_(counter) {}

  // Passes over at most so many periods from the mark that next() just gave.
  Passed pass(const PeriodMark& mark, std::uint64_t most_periods, const SteadyWindow& window);
  // Whether the source has given nothing after that mark, so that it can leave out periods itself.
  bool is_at_source() const { return ahead_.empty(); }
  // Call it when all tasks have ended that came before the periods which pass() passed over.
  void reach_passed();
  // A task's age is its place among those that next() gave, without the marks.
  void retire(std::uint64_t age);
  // Shows `visit` the operations of the periods that pass() has just passed over. Without that
  // call, the source leaves them out, and the tags stay as they are.
  void leave_out(std::uint64_t periods, const std::function<void(const Task&)>& visit) override;

  std::optional<Task> next() override;
  const Labels& labels() const override { return source_.labels(); }
  void mark_periods(std::uint64_t window) override { source_.mark_periods(window); }
  WorkloadInfo info() const override { return source_.info(); }
  Counters residency() const override { return source_.residency(); }

 private:
  // Some periods that are being tried, and have the tasks of `ahead_` before `end`.
  struct Trial {
    Passed passed;
    std::size_t end = 0;
    bool is_binding = false;  // Its first tasks are gone, so it cannot be undone.
  };

  // A task that was handed on, and reads or writes through the cache.
  struct Move {
    Descriptor descriptor;
    Bytes packet;
    std::size_t lane;
    bool has_ended = false;
  };

  std::optional<Move> move_of(const Task& task) const;
  const Task& peek(std::size_t place);
  std::optional<Address> next_buffer(std::size_t place);
  bool try_window(const PeriodMark& mark, std::uint64_t most_periods, std::uint64_t periods,
                  Trial& trial);
  bool try_turn(const PeriodMark& mark, std::uint64_t most_periods, Trial& trial);
  void try_period(Trial& trial);
  void warm(const Move& move, CacheStats& stats);
  void drop(std::size_t count);

  TaskSource& source_;
  const Soc& soc_;
  const DemandCounter& counter_;
  std::deque<Task> ahead_;  // These are taken from the source, and not yet handed on.
  std::optional<std::vector<Task>>
      operations_;                            // These began in the periods that were passed over.
  std::unordered_set<Label> dropped_labels_;  // The last part to bear each was left out.

  std::uint64_t age_ = 0;
  // By age, these are the unfinished moves, and while there is a copy of the tags, all that it
  // lacks.
  std::map<std::uint64_t, Move> moves_;
  std::optional<TagArray> tags_;
  std::size_t unreached_ = 0;  // So many calls of pass() await their reach_passed().
};

}  // namespace millrace
