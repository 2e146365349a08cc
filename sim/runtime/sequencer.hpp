#pragma once

#include <exception>

#include "models/kit/event/timed_event.hpp"
#include "sim/runtime/energy.hpp"
#include "sim/runtime/work_stream.hpp"

namespace millrace {

class Recorder;
class Soc;

// Feeds the machine. It hands each ready task of a stream to its unit once the core's queue has
// room, oldest first. That itself takes no time.
class Sequencer : public sc_core::sc_module {
 public:
  // With `carries_data`, a core's own copies move real bytes.
  Sequencer(const sc_core::sc_module_name& name, Soc& soc, WorkStream& stream, EnergyMeter& energy,
            bool carries_data);

  void record_commands(Recorder* recorder) { recorder_ = recorder; }
  // Gives all packets of the stream's tasks this owner.
  void work_for(Owner* owner) { owner_ = owner; }

  // Throws what went wrong, or what is left and what it waits for. Call it once the kernel stops.
  void check_finished() const;
  bool has_failed() const { return failure_ != nullptr; }

 private:
  using Id = WorkStream::Id;
  using Queue = std::map<std::uint64_t, Id>;  // The key is a task's age.

  void start_of_simulation() override { wakeup_.fire_by(now()); }
  void advance();
  void take_ready();
  void start_due();
  void start(Id id);
  void start_tile(Id id, Completion completion);
  void start_move(Id id, Completion completion);
  void complete(Id id, const Ending& ending);
  void retire(Id id);

  Soc& soc_;
  WorkStream& stream_;
  EnergyMeter& energy_;
  bool carries_data_;
  Recorder* recorder_ = nullptr;
  Owner* owner_ = nullptr;
  Queue due_;
  std::vector<Queue> refused_;  // Each core has had no room for these.
  Queue running_;
  std::multimap<Time, Id> pausing_;  // The key is when a pause ends.
  std::vector<Id> finished_;

  std::exception_ptr failure_;
  TimedEvent wakeup_{[this] { advance(); }};
};

}  // namespace millrace
