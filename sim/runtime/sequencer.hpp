#pragma once

#include <exception>
#include <map>

#include "models/host/host_thread.hpp"
#include "models/kit/event/timed_event.hpp"
#include "sim/compile/compiler.hpp"
#include "sim/runtime/energy.hpp"
#include "sim/runtime/operation_log.hpp"
#include "sim/runtime/path_tracker.hpp"
#include "sim/runtime/task_graph.hpp"
#include "sim/runtime/task_window.hpp"
#include "sim/runtime/verifier.hpp"

namespace millrace {

class Recorder;
class Soc;

// Feeds the machine. It keeps a window of the compiler's tasks, and hands each to its unit once the
// host has launched it, it waits for nothing and the core's queue has room, oldest first. That
// itself takes no time.
class Sequencer : public sc_core::sc_module {
 public:
  // `verifier` may be null.
  Sequencer(const sc_core::sc_module_name& name, Soc& soc, Compiler& compiler, Verifier* verifier);

  void record_commands(Recorder* recorder) { recorder_ = recorder; }

  // Once the kernel has stopped. Throws what went wrong, or what is left and what it waits for.
  void check_finished() const;
  bool has_failed() const { return failure_ != nullptr; }
  // When the host knows that all has ended.
  Time end() const;
  double progress() const { return progress_; }
  OperationLog& log() { return log_; }
  // For a run that ended at `settled`.
  CriticalPath critical_path(Time settled) const { return path_.finish(end_, end(), settled); }
  const EnergyMeter& energy() const { return energy_; }

 private:
  using Id = TaskGraph::Id;
  using Queue = std::map<std::uint64_t, Id>;  // by age
  struct Entry {
    std::uint64_t age;
    std::size_t row;
    double progress;
    std::uint64_t expected = 0;
    Time launched;
    std::uint64_t mark = 0;  // tells it apart among all that have ended
    std::uint64_t turn = 0;  // in the window
  };

  void start_of_simulation() override { wakeup_.fire_by(now()); }
  void pump();
  bool admit();
  void wait_for(Time end);
  void launch(const Operation& op);
  std::optional<Id> next_launched();
  void take_ready();
  void start_due();
  void start(Id id);
  void end_pause(Id id);
  void note_end(Id id, Time started);
  void retire(Id id);
  std::string describe(Id id) const;

  Soc& soc_;
  Compiler& compiler_;
  Verifier* verifier_;
  Recorder* recorder_ = nullptr;
  TaskGraph graph_;
  TaskWindow window_;
  OperationLog log_;
  std::vector<Entry> entries_;  // by id
  Entry current_{};             // of the operation whose tasks are coming
  bool at_barrier_ = false;
  std::optional<Id> awaited_;  // a `wait` or a `fetch`, which holds up all that follows
  bool exhausted_ = false;

  HostThread host_;
  std::size_t launched_rows_ = 0;
  Queue unlaunched_;  // ready, but for that
  Queue due_;
  std::vector<Queue> refused_;  // by each core, for want of room
  Queue running_;
  std::multimap<Time, Id> pausing_;  // by when they end
  std::vector<Id> finished_;
  Time end_;
  PathTracker path_{host_.notice()};
  EnergyMeter energy_;
  double progress_ = 0;
  std::exception_ptr failure_;
  TimedEvent wakeup_{[this] { pump(); }};
};

}  // namespace millrace
