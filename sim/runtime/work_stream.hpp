#pragma once

#include <map>
#include <span>

#include "models/host/host_thread.hpp"
#include "sim/runtime/bounds/bound_meter.hpp"
#include "sim/runtime/dispatch_gates.hpp"
#include "sim/runtime/fast_forward/fast_forward.hpp"
#include "sim/runtime/operation_log.hpp"
#include "sim/runtime/path_tracker.hpp"
#include "sim/runtime/task_graph.hpp"
#include "sim/runtime/task_window.hpp"
#include "sim/runtime/verifier.hpp"

namespace millrace {

// One workload on its way through the machine. It keeps a window of its source's tasks, has its own
// host thread to launch them, and accounts for their time. It knows nothing of the units.
class WorkStream {
 public:
  using Id = TaskGraph::Id;
  // What the stream keeps beside each unfinished task.
  struct Entry {
    std::uint64_t age = 0;  // This is its place in the trace.
    std::size_t row = 0;
    double progress = 0;
    Time launched;
    Time not_before;             // This is on the clock of the run, which fast-forward moves ahead.
    std::uint64_t expected = 0;  // The verifier expects this digest of its output.
    std::uint64_t mark = 0;      // Once it has ended, this tells it apart on the critical path.
    std::uint64_t turn = 0;      // It belongs to this turn of an instance in the window.
    FastForward::Tag tag;
    std::shared_ptr<DispatchGates::Gate> gate;
  };

  // `verifier` and `fast_forward` may be null.
  WorkStream(const Config& config, TaskSource& source, OperationLog& log, BoundMeter& bounds,
             Verifier* verifier, FastForward* fast_forward);

  // The host launches no iteration before its time in `arrivals`. Call it before the first task,
  // for a stream of one instance with no fast-forward.
  void await_arrivals(std::span<const Time> arrivals) { arrivals_ = arrivals; }

  // Takes in one more task. Returns false if the window, a fence or the workload's end prevents it.
  bool admit();
  // Returns a task that waits for nothing and that the host has launched by now, if there is one.
  std::optional<Id> take_ready();
  // When the next task starts that waits only for its launch, its dispatch or its time.
  std::optional<Time> next_launch() const;

  // A task that takes time is started, ended and then retired. One that takes none only passes.
  void start(Id id);
  // Call it when a task that has started is handed to a DMA engine.
  void note_descriptor(Id id, const Descriptor& descriptor);
  void end(Id id, const Ending& ending, std::uint64_t mark);
  void end_pause(Id id);
  void retire(Id id);
  void pass(Id id);

  const TaskGraph& graph() const { return graph_; }
  const Entry& entry(Id id) const { return entries_[id]; }
  OperationLog& log() { return log_; }
  // "a copy of operation 3 (conv 'conv1') on core0.dma"
  std::string describe(Id id) const;

  // The time that was left out of the copies that have been running since this time of the kernel.
  Time left_out_since(Time start) const;

  bool is_finished() const { return is_exhausted_ && graph_.unfinished() == 0; }
  double progress() const { return progress_; }
  // When the host knows that all has ended.
  Time end() const;
  // `settled` is when the machine came to rest.
  TimeByCause critical_path(Time settled) const { return path_.finish(end_, end(), settled); }

 private:
  bool pass_mark();
  bool launch(const Task& task);
  Entry entry_for(const Task& task);
  Time not_before_of(const Task& task) const;
  Time left_out() const;
  std::optional<Id> take_due();
  std::optional<Id> take_launched();
  bool awaits_dispatch(Id id);
  void end_dispatch();
  void wait_for(Time end);
  void note_end(Id id, Time started);
  PathTracker::Command command_of(Id id) const;

  const Config& config_;
  TaskSource& source_;
  OperationLog& log_;
  BoundMeter& bounds_;
  Verifier* verifier_;
  FastForward* fast_forward_;
  TaskGraph graph_;
  TaskWindow window_;

  HostThread host_;
  PathTracker path_{host_.notice()};
  DispatchGates gates_;
  std::shared_ptr<DispatchGates::Gate> last_gate_;  // It belongs to `last_row_`.
  std::span<const Time> arrivals_;
  bool has_idled_ = false;  // The host has waited for an arrival since it last did for the device.

  std::vector<Entry> entries_;           // A task's id is its index.
  std::map<std::uint64_t, Entry> open_;  // The parts of each open operation start from its entry.
  std::uint64_t admitted_ = 0;
  std::size_t last_row_ = 0;
  std::size_t launched_rows_ = 0;
  std::map<std::uint64_t, Id> unlaunched_;  // These are ready but for their launch, oldest first.
  std::multimap<Time, Id> early_;  // These are launched, but their `not_before` has not come.
  bool is_at_barrier_ = false;
  std::optional<Id> awaited_;  // This wait holds up all that follows it.
  bool is_at_mark_ = false;    // Fast-forward has yet to decide how to go on from it.
  bool is_exhausted_ = false;
  Time end_;
  double progress_ = 0;
};

}  // namespace millrace
