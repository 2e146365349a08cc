#pragma once

#include <functional>
#include <set>

#include "models/dma/descriptor.hpp"
#include "models/kit/event/timed_event.hpp"
#include "sim/runtime/fast_forward/credit.hpp"
#include "sim/runtime/fast_forward/known_windows.hpp"

namespace millrace {

// Fast-forwards within copies of very many packets, such as those of short rows and transposes.
// While nothing runs but copies, and no task starts or ends, their packets are the periods of a
// stretch. Once that is steady, each DMA engine skips as many as it would send in the same time.
class LongTransfers {
 public:
  struct Handlers {
    // Whether nothing else would happen in a time that is left out now.
    std::function<bool()> may_skip;
    // The counts of the run so far, with all that was credited.
    std::function<Tally()> tally;
    std::function<void(const Credit&)> on_skip;
  };

  LongTransfers(const Soc& soc, const DemandCounter& counter, Handlers handlers);

  // Call these for every task that takes time.
  void start(const Task& task);
  void end(std::uint64_t age, const Task& task);
  // The task of this age, which has started, is handed to a DMA engine.
  void note_descriptor(std::uint64_t age, Unit unit, const Descriptor& descriptor);

 private:
  void start_over();
  void look();
  Boundary boundary_now() const;
  std::optional<Credit> skip(const TrustedWindow& trusted);

  const Soc& soc_;
  const DemandCounter& counter_;
  Handlers handlers_;
  Time refresh_interval_;
  std::set<std::uint64_t> long_copies_;  // These are the ages of those that are running.
  std::size_t others_ = 0;               // So many running tasks are not a DMA engine's.
  StretchObserver observer_;
  Time due_ = Time::max();  // It looks next at this time.
  std::uint64_t packets_seen_ = 0;
  int skips_ = 0;  // So many were made since a task last started or ended.
  TimedEvent timer_{[this] { look(); }};
};

}  // namespace millrace
