#include "sim/runtime/sequencer.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/io/errors.hpp"
#include "sim/runtime/commands/access_pattern.hpp"
#include "sim/runtime/commands/core_copy.hpp"
#include "sim/runtime/commands/dma_command.hpp"
#include "sim/runtime/commands/engine_command.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

const Traffic& traffic_of(const Soc& soc, Unit unit) {
  if (unit.kind == Unit::Kind::engine) return soc.core(unit.index).engine(unit.engine).traffic();
  if (unit.kind == Unit::Kind::accesses) return soc.core(unit.index).accesses().traffic();
  return soc.dma(unit).traffic();
}

// Describes a task that ends now, for the timeline.
Slice slice_of(const Task& task, std::size_t row, Time start, SliceMark cause) {
  Slice slice{.start = start, .end = now(), .row = row, .op = task.op_name(), .cause = cause};
  if (task.action.is_compute()) {
    slice.macs = macs_of(task.work());
  } else {
    slice.bytes = task.action.moved_bytes();
  }
  return slice;
}

}  // namespace

Sequencer::Sequencer(const sc_core::sc_module_name& name, Soc& soc, WorkStream& stream,
                     EnergyMeter& energy, bool carries_data)
    : sc_module(name),
      soc_(soc),
      stream_(stream),
      energy_(energy),
      carries_data_(carries_data),
      refused_(soc.config().cores.size()) {}

void Sequencer::advance() {
  if (failure_) return;
  // An exception would lose its type on its way through the kernel.
  try {
    while (!pausing_.empty() && pausing_.begin()->first <= now()) {
      finished_.push_back(pausing_.extract(pausing_.begin()).mapped());
      stream_.end_pause(finished_.back());
    }
    for (const Id id : std::exchange(finished_, {})) retire(id);
    // A task that starts may let the stream admit more.
    do {
      do {
        take_ready();
      } while (stream_.admit());
      start_due();
    } while (stream_.admit());
    if (!pausing_.empty()) wakeup_.fire_by(pausing_.begin()->first);
    if (const std::optional<Time> launch = stream_.next_launch()) wakeup_.fire_by(*launch);
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
  }
}

void Sequencer::take_ready() {
  while (const std::optional<Id> id = stream_.take_ready()) {
    const Action& action = stream_.graph().task(*id).action;
    if (action.needs_a_unit()) {
      due_.emplace(stream_.entry(*id).age, *id);
    } else if (const Time duration = action.get<Pause>().duration; duration != Time{}) {
      stream_.start(*id);
      pausing_.emplace(now() + duration, *id);
    } else {
      stream_.pass(*id);
    }
  }
}

void Sequencer::start_due() {
  while (!due_.empty()) {
    Queue::node_type next = due_.extract(due_.begin());
    const Id id = next.mapped();
    const std::optional<std::size_t> core = stream_.graph().task(id).unit.core();
    if (core && !soc_.core(*core).has_room()) {
      refused_[*core].insert(std::move(next));
    } else {
      running_.insert(std::move(next));
      start(id);
    }
  }
}

void Sequencer::start(Id id) {
  stream_.start(id);
  Completion completion = [this, id](const Ending& ending) { complete(id, ending); };
  if (stream_.graph().task(id).action.is_compute()) {
    start_tile(id, std::move(completion));
  } else {
    start_move(id, std::move(completion));
  }
}

void Sequencer::start_tile(Id id, Completion completion) {
  const Task& task = stream_.graph().task(id);
  const Unit unit = task.unit;
  const auto [work, cost, ported] = engine_command_of(task, soc_.config(), soc_.topology());
  const std::size_t row = stream_.entry(id).row;
  stream_.log()[row].macs += macs_of(work);
  stream_.log()[row].compute_cycles += cost.cycles;
  energy_.count_tile(energy_.usage_of(row), work, cost, ported);
  soc_.core(unit.index).submit(unit.engine, work, cost, std::move(completion), ported);
}

void Sequencer::start_move(Id id, Completion completion) {
  const Task& task = stream_.graph().task(id);
  const Action& action = task.action;
  const Unit unit = task.unit;
  OperationResult& row = stream_.log()[stream_.entry(id).row];
  row.bytes += action.moved_bytes();
  energy_.count_move(energy_.usage_of(stream_.entry(id).row), task);
  if (unit.kind == Unit::Kind::accesses) {
    AccessJob job = action.is_access() ? access_job_of(task) : core_copy_of(action);
    if (!row.accesses) row.accesses = std::make_shared<Traffic>();
    job.traffic = row.accesses;
    job.carries_data = carries_data_;
    job.owner = owner_;
    if (action.is_core_copy()) row.relayed += action.inputs[0].bytes();
    soc_.core(unit.index).submit(std::move(job), std::move(completion));
    return;
  }
  Descriptor descriptor = descriptor_of(task);
  descriptor.owner = owner_;
  stream_.note_descriptor(id, descriptor);
  if (unit.core()) {
    soc_.core(unit.index).submit(std::move(descriptor), std::move(completion));
  } else {
    soc_.dma(unit).submit(std::move(descriptor), std::move(completion));
  }
}

// A unit calls this from inside a transport call, so the task is retired only at the next wake-up.
void Sequencer::complete(Id id, const Ending& ending) {
  const Task& task = stream_.graph().task(id);
  const WorkStream::Entry& entry = stream_.entry(id);
  const std::uint64_t mark = recorder_ == nullptr
                                 ? entry.age
                                 : recorder_->note(task.unit,
                                                   slice_of(task, entry.row, ending.started,
                                                            stream_.graph().released_by(id)),
                                                   stream_.left_out_since(ending.started));
  stream_.end(id, ending, mark);
  finished_.push_back(id);
  wakeup_.fire_by(now());
}

void Sequencer::retire(Id id) {
  const std::optional<std::size_t> core = stream_.graph().task(id).unit.core();
  if (running_.erase(stream_.entry(id).age) != 0 && core) {
    Queue& refused = refused_[*core];
    if (!refused.empty()) due_.insert(refused.extract(refused.begin()));
  }
  stream_.retire(id);
}

void Sequencer::check_finished() const {
  if (failure_) std::rethrow_exception(failure_);
  if (stream_.is_finished()) return;

  constexpr std::size_t most_shown = 8;
  const TaskGraph& graph = stream_.graph();
  std::string message = fmt::format("the simulation stalled at {} ns with {} tasks unfinished",
                                    to_ns(now()), graph.unfinished());
  std::size_t shown = 0;
  for (const auto& [age, id] : running_) {
    if (shown++ == most_shown) break;
    message += fmt::format("\n  {} waits for the answers to {} requests", stream_.describe(id),
                           traffic_of(soc_, graph.task(id).unit).in_flight());
    if (const std::vector<Id> waiting = graph.waiting_for(id); !waiting.empty()) {
      message += fmt::format("\n    {} waits for it", stream_.describe(waiting.front()));
    }
  }
  const MemoryMap& memories = soc_.memory_map();
  for (MemoryId id = 0; id < memories.size(); ++id) {
    const std::uint64_t held = soc_.memory(id).traffic().in_flight();
    if (held != 0) message += fmt::format("\n  {} holds {} requests", memories[id].name, held);
  }
  throw SimulationError(message);
}

}  // namespace millrace
