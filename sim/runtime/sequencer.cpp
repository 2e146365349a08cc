#include "sim/runtime/sequencer.hpp"

#include <fmt/core.h>

#include <utility>

#include "sim/compile/access_pattern.hpp"
#include "sim/compile/commands.hpp"
#include "sim/compile/core_copy.hpp"
#include "sim/compile/port_loads.hpp"
#include "sim/io/errors.hpp"
#include "sim/soc/recorder.hpp"
#include "sim/soc/soc.hpp"

namespace millrace {
namespace {

// On the critical path, a pause has a lane of its own, as a stream of accesses has.
constexpr Unit pause_unit{Unit::Kind::accesses};

// A barrier of one among several instances is a pause.
bool has_a_row(const Operation& op) {
  return op.kind != OpKind::initialize && op.kind != OpKind::barrier &&
         (op.kind != OpKind::pause || op.reported_as != "barrier");
}

const Traffic& traffic_of(const Soc& soc, Unit unit) {
  if (unit.kind == Unit::Kind::engine) return soc.core(unit.index).engine(unit.engine).traffic();
  if (unit.kind == Unit::Kind::accesses) return soc.core(unit.index).accesses().traffic();
  return soc.dma(unit).traffic();
}

// Describes a task that ends now, for the timeline.
Slice slice_of(const Task& task, std::size_t row, Time start, SliceMark cause) {
  const Operation& op = task.op;
  Slice slice{.start = start, .end = now(), .row = row, .op = op.op_name(), .cause = cause};
  if (op.is_compute()) {
    slice.macs = macs_of(work_of(op));
  } else {
    slice.bytes = op.is_access() ? op.accesses.size * op.accesses.count : op.moved_bytes();
  }
  return slice;
}

}  // namespace

Sequencer::Sequencer(const sc_core::sc_module_name& name, Soc& soc, Compiler& compiler,
                     Verifier* verifier)
    : sc_module(name),
      soc_(soc),
      compiler_(compiler),
      verifier_(verifier),
      window_(soc.config().compile),
      host_(soc.config().host_side ? HostThread(soc.config().host_side->host) : HostThread()),
      refused_(soc.config().cores.size()),
      energy_(soc.config(), soc.memory_map()) {}

Time Sequencer::end() const {
  HostThread host = host_;
  host.wait_for(end_);
  return host.time();
}

void Sequencer::pump() {
  if (failure_) return;
  // An exception would lose its type on its way through the kernel.
  try {
    while (!pausing_.empty() && pausing_.begin()->first <= now()) {
      end_pause(pausing_.extract(pausing_.begin()).mapped());
    }
    for (const Id id : std::exchange(finished_, {})) retire(id);
    do {
      take_ready();
    } while (admit());
    start_due();
    if (!pausing_.empty()) wakeup_.fire_by(pausing_.begin()->first);
    if (!unlaunched_.empty()) wakeup_.fire_by(entries_[unlaunched_.begin()->second].launched);
  } catch (...) {
    failure_ = std::current_exception();
    sc_core::sc_pause();
  }
}

bool Sequencer::admit() {
  if (graph_.unfinished() == 0 && std::exchange(at_barrier_, false)) wait_for(end_);
  if (exhausted_ || at_barrier_ || awaited_ || window_.is_full()) return false;
  std::optional<Task> task = compiler_.next();
  exhausted_ = !task;
  if (!task) return false;

  ++current_.age;
  Entry entry = current_;
  if (task->role == Task::Role::part) {
    entry.progress *= task->progress;
  } else if (task->role != Task::Role::close) {
    current_.progress = task->progress;
    if (has_a_row(task->op)) current_.row = log_.row_for(task->op);
    launch(task->op);
    window_.begin(task->op);
    at_barrier_ = task->op.kind == OpKind::barrier;
    entry = current_;
  }
  if (const std::optional<Id> id = graph_.add(std::move(*task))) {
    if (verifier_ != nullptr) entry.expected = verifier_->expect(graph_.task(*id));
    entry.turn = window_.enter();
    entries_.resize(std::max(entries_.size(), *id + 1));
    entries_[*id] = entry;
    const OpKind kind = graph_.task(*id).op.kind;
    if (kind == OpKind::wait || kind == OpKind::fetch) awaited_ = id;
  }
  return true;
}

void Sequencer::wait_for(Time end) {
  host_.wait_for(end);
  path_.host_waits(end);
}

// The host pays once for an operation as its user wrote it: not for its parts, nor for waiting.
void Sequencer::launch(const Operation& op) {
  if (has_a_row(op) && current_.row == launched_rows_) {
    ++launched_rows_;
    if (op.op_name() != "wait") host_.launch();
  }
  current_.launched = host_.time();
}

// A task that is ready, and that the host has launched.
std::optional<Sequencer::Id> Sequencer::next_launched() {
  if (!unlaunched_.empty() && entries_[unlaunched_.begin()->second].launched <= now()) {
    return unlaunched_.extract(unlaunched_.begin()).mapped();
  }
  while (const std::optional<Id> id = graph_.take_ready()) {
    if (entries_[*id].launched <= now()) return id;
    unlaunched_.emplace(entries_[*id].age, *id);
  }
  return std::nullopt;
}

void Sequencer::take_ready() {
  while (const std::optional<Id> id = next_launched()) {
    const Operation& op = graph_.task(*id).op;
    if (op.needs_a_unit()) {
      due_.emplace(entries_[*id].age, *id);
    } else if (op.duration != Time{}) {
      path_.start({*id, pause_unit}, now(), graph_.released_by(*id), entries_[*id].launched);
      pausing_.emplace(now() + op.duration, *id);
    } else {
      if (has_a_row(op)) {
        const Entry& entry = entries_[*id];
        note_end(*id, now());
        path_.end_at_once(graph_.released_by(*id), entry.launched, entry.row, log_[entry.row]);
      }
      retire(*id);
    }
  }
}

void Sequencer::start_due() {
  while (!due_.empty()) {
    Queue::node_type next = due_.extract(due_.begin());
    const Id id = next.mapped();
    const std::optional<std::size_t> core = graph_.task(id).unit.core();
    if (core && !soc_.core(*core).has_room()) {
      refused_[*core].insert(std::move(next));
    } else {
      running_.insert(std::move(next));
      start(id);
    }
  }
}

void Sequencer::start(Id id) {
  Completion completion = [this, id](const Ending& ending) {
    note_end(id, ending.started);
    Entry& entry = entries_[id];
    entry.mark = recorder_ == nullptr
                     ? entry.age
                     : recorder_->note(graph_.task(id).unit,
                                       slice_of(graph_.task(id), entry.row, ending.started,
                                                graph_.released_by(id)));
    path_.end({id, graph_.task(id).unit}, entry.mark, ending, entry.row, log_[entry.row]);
    finished_.push_back(id);
    wakeup_.fire_by(now());
  };
  const Task& task = graph_.task(id);
  const Unit unit = task.unit;
  OperationResult& row = log_[entries_[id].row];
  path_.start({id, unit}, now(), graph_.released_by(id), entries_[id].launched);
  if (task.op.is_compute()) {
    const Work work = work_of(task.op);
    row.macs += macs_of(work);
    const NamedEngine& engine = soc_.config().cores[unit.index].engines[unit.engine];
    const EngineCost cost = engine.model->cost(work);
    const PortLoads ported = port_loads(task.op, cost, engine.ports, soc_.memory_map());
    row.compute_cycles += cost.cycles;
    energy_.count_tile(entries_[id].row, work, cost, ported);
    soc_.core(unit.index).submit(unit.engine, work, cost, std::move(completion), ported);
    return;
  }
  energy_.count_move(entries_[id].row, task);
  const Operation& op = task.op;
  row.bytes += op.is_access() ? op.accesses.size * op.accesses.count : op.moved_bytes();
  if (op.is_access() || op.is_core_copy()) {
    AccessJob job = op.is_access() ? access_job_of(op) : core_copy_of(op);
    if (!row.accesses) row.accesses = std::make_shared<Traffic>();
    job.traffic = row.accesses;
    job.carries_data = verifier_ != nullptr;
    if (op.is_core_copy()) row.relayed += op.inputs[0].bytes();
    soc_.core(unit.index).submit(std::move(job), std::move(completion));
    return;
  }
  Descriptor descriptor = descriptor_of(task.op, task.indices);
  if (unit.core()) {
    soc_.core(unit.index).submit(std::move(descriptor), std::move(completion));
  } else {
    soc_.dma(unit).submit(std::move(descriptor), std::move(completion));
  }
}

void Sequencer::end_pause(Id id) {
  const Operation& op = graph_.task(id).op;
  const Time started = now() - op.duration;
  const Time notice = has_a_row(op) ? Time{} : std::min(op.duration, host_.notice());
  TimeByCause waits;
  waits.add(cause::host_notice, notice.real());
  waits.add(op.on_device ? cause::pacing : cause::host_launch, (op.duration - notice).real());
  if (has_a_row(op)) note_end(id, started);
  OperationResult unlisted{.start = started, .end = now()};
  const Entry& entry = entries_[id];
  path_.end({id, pause_unit}, entry.mark, {started, started, waits}, entry.row,
            has_a_row(op) ? log_[entry.row] : unlisted);
  finished_.push_back(id);
}

void Sequencer::note_end(Id id, Time started) {
  OperationResult& row = log_[entries_[id].row];
  if (!graph_.task(id).runs_ahead()) row.start = std::min(row.start, started);
  end_ = row.end = now();
}

void Sequencer::retire(Id id) {
  if (awaited_ == id) {
    awaited_.reset();
    wait_for(now());
  }
  const Task& task = graph_.task(id);
  const Entry& entry = entries_[id];
  if (verifier_ != nullptr && !verifier_->confirm(task, entry.expected)) {
    throw VerificationError(describe(id) + " left other bytes than the reference");
  }
  progress_ += entry.progress;
  if (running_.erase(entry.age) != 0 && task.unit.core()) {
    Queue& refused = refused_[task.unit.index];
    if (!refused.empty()) due_.insert(refused.extract(refused.begin()));
  }
  window_.leave(entry.turn);
  graph_.finish(id, entry.mark);
}

std::string Sequencer::describe(Id id) const {
  const Task& task = graph_.task(id);
  if (!task.op.needs_a_unit()) return fmt::format("{} ({})", task.op.where, task.op.op_name());
  const std::string part =
      task.role == Task::Role::part ? fmt::format("a {} of ", task.op.op_name()) : "";
  return fmt::format("{}{} on {}", part, log_.describe(entries_[id].row),
                     task.unit.name(soc_.config()));
}

void Sequencer::check_finished() const {
  if (failure_) std::rethrow_exception(failure_);
  if (exhausted_ && graph_.unfinished() == 0) return;

  constexpr std::size_t most_shown = 8;
  std::string message = fmt::format("the simulation stalled at {} ns with {} tasks unfinished",
                                    to_ns(now()), graph_.unfinished());
  std::size_t shown = 0;
  for (const auto& [age, id] : running_) {
    if (shown++ == most_shown) break;
    const Traffic& traffic = traffic_of(soc_, graph_.task(id).unit);
    message += fmt::format("\n  {} waits for the answers to {} requests", describe(id),
                           traffic.in_flight());
    if (const std::vector<Id> waiting = graph_.waiting_for(id); !waiting.empty()) {
      message += fmt::format("\n    {} waits for it", describe(waiting.front()));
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
