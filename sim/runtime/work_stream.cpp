#include "sim/runtime/work_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/kit/event/timed_event.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The barrier of one among several instances is a pause, and has no row either.
bool has_a_row(const Task& task) {
  const Action& action = task.action;
  return !action.is(ops::initialize) && !action.is(ops::barrier) &&
         !(action.is(ops::pause) && task.op_name() == ops::barrier.name);
}

}  // namespace

WorkStream::WorkStream(const Config& config, TaskSource& source, Verifier* verifier)
    : config_(config),
      source_(source),
      verifier_(verifier),
      graph_(source.labels()),
      window_(config.compile),
      host_(config.host_side ? HostThread(config.host_side->host) : HostThread()) {}

Time WorkStream::end() const {
  HostThread host = host_;
  host.wait_for(end_);
  return host.time();
}

bool WorkStream::admit() {
  if (graph_.unfinished() == 0 && std::exchange(is_at_barrier_, false)) wait_for(end_);
  if (is_exhausted_ || is_at_barrier_ || awaited_ || window_.is_full()) return false;
  std::optional<Task> task = source_.next();
  is_exhausted_ = !task;
  if (!task) return false;

  Entry entry = entry_for(*task);
  entry.age = ++admitted_;
  const std::optional<Id> id = graph_.add(std::move(*task));
  if (!id) return true;
  const Task& added = graph_.task(*id);
  if (verifier_ != nullptr) entry.expected = verifier_->expect(added);
  entry.turn = window_.enter();
  entries_.resize(std::max(entries_.size(), *id + 1));
  entries_[*id] = entry;
  is_at_barrier_ = added.action.kind->fence == OpKind::Fence::barrier;
  if (added.action.kind->fence == OpKind::Fence::wait) awaited_ = id;
  return true;
}

WorkStream::Entry WorkStream::entry_for(const Task& task) {
  if (task.role == Task::Role::close) return open_.extract(task.operation).mapped();
  if (task.role == Task::Role::part) {
    Entry entry = open_.at(task.operation);
    entry.progress *= task.progress;
    return entry;
  }
  if (has_a_row(task)) {
    last_row_ = log_.row_for(task);
    // The host pays once for an operation as its user wrote it, and nothing for a wait.
    if (last_row_ == launched_rows_) {
      ++launched_rows_;
      if (task.op_name() != ops::wait.name) host_.launch();
    }
  }
  window_.begin(task.origin.iteration);
  const Entry entry{.row = last_row_, .progress = task.progress, .launched = host_.time()};
  if (task.role == Task::Role::open) open_[task.operation] = entry;
  return entry;
}

void WorkStream::wait_for(Time end) {
  host_.wait_for(end);
  path_.host_waits(end);
}

std::optional<Time> WorkStream::next_launch() const {
  if (unlaunched_.empty()) return std::nullopt;
  return entries_[unlaunched_.begin()->second].launched;
}

std::optional<WorkStream::Id> WorkStream::take_ready() {
  if (const std::optional<Time> launch = next_launch(); launch && *launch <= now())
    return unlaunched_.extract(unlaunched_.begin()).mapped();
  while (const std::optional<Id> id = graph_.take_ready()) {
    if (entries_[*id].launched <= now()) return id;
    unlaunched_.emplace(entries_[*id].age, *id);
  }
  return std::nullopt;
}

// On the critical path, a pause has a lane of its own, as a stream of accesses has.
PathTracker::Command WorkStream::command_of(Id id) const {
  const Task& task = graph_.task(id);
  return {id, task.action.needs_a_unit() ? task.unit : Unit{Unit::Kind::accesses}};
}

void WorkStream::start(Id id) {
  path_.start(command_of(id), now(), graph_.released_by(id), entries_[id].launched);
}

void WorkStream::note_end(Id id, Time started) {
  OperationResult& row = log_[entries_[id].row];
  if (!graph_.task(id).runs_ahead) row.start = std::min(row.start, started);
  end_ = row.end = now();
}

void WorkStream::end(Id id, const Ending& ending, std::uint64_t mark) {
  Entry& entry = entries_[id];
  entry.mark = mark;
  const bool is_listed = has_a_row(graph_.task(id));
  if (is_listed) note_end(id, ending.started);
  OperationResult unlisted{.start = ending.started, .end = now()};
  path_.end(command_of(id), mark, ending, entry.row, is_listed ? log_[entry.row] : unlisted);
}

void WorkStream::end_pause(Id id) {
  const Task& task = graph_.task(id);
  const auto [duration, on_device] = task.action.get<Pause>();
  // After the barrier of an instance, the host first has to notice that.
  const Time notice = has_a_row(task) ? Time{} : std::min(duration, host_.notice());
  TimeByCause waits;
  waits.add(cause::host_notice, notice.real());
  waits.add(on_device ? cause::pacing : cause::host_launch, (duration - notice).real());
  end(id, {now() - duration, now() - duration, waits}, 0);
}

void WorkStream::pass(Id id) {
  if (has_a_row(graph_.task(id))) {
    const Entry& entry = entries_[id];
    note_end(id, now());
    path_.end_at_once(graph_.released_by(id), entry.launched, entry.row, log_[entry.row]);
  }
  retire(id);
}

void WorkStream::retire(Id id) {
  if (awaited_ == id) {
    awaited_.reset();
    wait_for(now());
  }
  const Entry& entry = entries_[id];
  if (verifier_ != nullptr && !verifier_->confirm(graph_.task(id), entry.expected)) {
    throw VerificationError(describe(id) + " left other bytes than the reference");
  }
  progress_ += entry.progress;
  window_.leave(entry.turn);
  graph_.finish(id, entry.mark);
}

std::string WorkStream::describe(Id id) const {
  const Task& task = graph_.task(id);
  if (!task.action.needs_a_unit()) return fmt::format("{} ({})", task.origin.where, task.op_name());
  const std::string part =
      task.role == Task::Role::part ? fmt::format("a {} of ", task.op_name()) : "";
  return fmt::format("{}{} on {}", part, log_.describe(entries_[id].row), task.unit.name(config_));
}

}  // namespace millrace
