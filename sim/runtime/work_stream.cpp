#include "sim/runtime/work_stream.hpp"

#include <fmt/core.h>

#include <utility>

#include "models/kit/event/timed_event.hpp"
#include "models/link/link_causes.hpp"
#include "sim/io/errors.hpp"

namespace millrace {
namespace {

// The barrier of one among several instances is a pause, and has no row either.
bool has_a_row(const Task& task) {
  const Action& action = task.action;
  return !action.is(ops::initialize) && !action.is(ops::barrier) &&
         !(action.is(ops::pause) && task.op_name() == ops::barrier.name);
}

Time dispatch_time(const Config& config) {
  return config.host_side ? to_time(config.host_side->host.dispatch, config.host_side->host.clock)
                          : Time{};
}

}  // namespace

WorkStream::WorkStream(const Config& config, TaskSource& source, OperationLog& log,
                       BoundMeter& bounds, Verifier* verifier, FastForward* fast_forward)
    : config_(config),
      source_(fast_forward != nullptr ? fast_forward->source() : source),
      log_(log),
      bounds_(bounds),
      verifier_(verifier),
      fast_forward_(fast_forward),
      graph_(source.labels(),
             [this](std::uint64_t operation) { gates_.release(operation, now()); }),
      window_(config.compile),
      host_(config.host_side ? HostThread(config.host_side->host) : HostThread()),
      gates_(dispatch_time(config)) {
  if (fast_forward != nullptr)
    fast_forward->begin(window_.size(), host_, [this] { return next_launch().has_value(); });
}

Time WorkStream::end() const {
  HostThread host = host_;
  host.wait_for(end_);
  return host.time();
}

bool WorkStream::admit() {
  if (graph_.unfinished() == 0 && std::exchange(is_at_barrier_, false)) wait_for(end_);
  if (is_exhausted_ || is_at_barrier_ || awaited_ || window_.is_full()) return false;
  if (is_at_mark_) return pass_mark();
  std::optional<Task> task = source_.next();
  is_exhausted_ = !task;
  if (!task) return false;

  if (task->role == Task::Role::mark) {
    fast_forward_->reach(task->period, admitted_, path_);
    is_at_mark_ = task->period.left != 0;
    return true;
  }

  Entry entry = entry_for(*task);
  entry.age = ++admitted_;
  bounds_.count(*task, entry.row, log_);
  if (fast_forward_ != nullptr) {
    entry.tag = fast_forward_->admit(*task, entry.age,
                                     has_a_row(*task) ? std::optional(entry.row) : std::nullopt,
                                     entry.progress);
  }
  const std::optional<Id> id = graph_.add(std::move(*task));
  if (!id) return true;
  if (fast_forward_ != nullptr) fast_forward_->note_blocker(graph_.youngest_blocker(*id));
  const Task& added = graph_.task(*id);
  if (verifier_ != nullptr) entry.expected = verifier_->expect(added);
  entry.turn = window_.enter();
  entries_.resize(std::max(entries_.size(), *id + 1));
  entries_[*id] = std::move(entry);
  is_at_barrier_ = added.action.kind->fence == OpKind::Fence::barrier;
  if (added.action.kind->fence == OpKind::Fence::wait) awaited_ = id;
  return true;
}

bool WorkStream::pass_mark() {
  const FastForward::Decision decision = fast_forward_->decide();
  if (decision.waits) return false;
  is_at_mark_ = false;
  if (decision.periods == 0) return true;
  const Time launched = host_.time();
  source_.leave_out(decision.periods, [&](const Task& operation) {
    graph_.add_stand_in(operation, decision.operations);
    if (has_a_row(operation)) launch(operation);
    bounds_.count(operation, last_row_, log_);
    fast_forward_->leave_out_operation(has_a_row(operation) ? std::optional(last_row_)
                                                            : std::nullopt);
  });
  // Those launches took none of the kernel's time. A host that was faster than the device has
  // gained on it.
  const Time spent = host_.time() - launched;
  host_.rewind(std::max(spent, decision.host_lead));
  return true;
}

// The host pays once for an operation as its user wrote it, and nothing for a wait. Returns whether
// it paid.
bool WorkStream::launch(const Task& task) {
  last_row_ = log_.row_for(task);
  if (last_row_ < launched_rows_) return false;
  launched_rows_ = last_row_ + 1;
  last_gate_.reset();
  if (task.op_name() == ops::wait.name) return false;
  last_gate_ = gates_.make();
  host_.launch();
  return true;
}

WorkStream::Entry WorkStream::entry_for(const Task& task) {
  if (task.role == Task::Role::close) return open_.extract(task.operation).mapped();
  if (task.role == Task::Role::part) {
    Entry entry = open_.at(task.operation);
    entry.progress *= task.progress;
    entry.not_before = std::max(entry.not_before, not_before_of(task));
    return entry;
  }
  if (!arrivals_.empty() && host_.time() < arrivals_[task.origin.iteration]) {
    host_.idle_until(arrivals_[task.origin.iteration]);
    has_idled_ = true;
  }
  if (has_a_row(task) && launch(task) && fast_forward_ != nullptr) fast_forward_->count_launch();
  window_.begin(task.origin.iteration);
  Entry entry{.row = last_row_, .progress = task.progress, .launched = host_.time()};
  entry.not_before = not_before_of(task);
  // On the critical path, that wait is the workload's pace and not the host's.
  if (has_idled_) entry.not_before = std::max(entry.not_before, std::exchange(entry.launched, {}));
  if (has_a_row(task)) entry.gate = last_gate_;
  if (task.role == Task::Role::open) {
    open_[task.operation] = entry;
    gates_.expect(task.operation, entry.gate);
  }
  return entry;
}

Time WorkStream::not_before_of(const Task& task) const {
  return task.order.not_before ? to_time(*task.order.not_before, config_.clock) : Time{};
}

Time WorkStream::left_out() const {
  return fast_forward_ != nullptr ? fast_forward_->ledger().time() : Time{};
}

void WorkStream::wait_for(Time end) {
  has_idled_ = false;
  host_.wait_for(end);
  path_.host_waits(end);
}

std::optional<Time> WorkStream::next_launch() const {
  Time next = unlaunched_.empty() ? Time::max() : entries_[unlaunched_.begin()->second].launched;
  next = std::min(next, gates_.next_end());
  if (!early_.empty())
    next = std::min(next, std::max(early_.begin()->first, now() + left_out()) - left_out());
  return next == Time::max() ? std::nullopt : std::optional(next);
}

std::optional<WorkStream::Id> WorkStream::take_ready() {
  while (gates_.next_end() <= now()) end_dispatch();
  if (const std::optional<Id> id = gates_.take_released()) return id;
  while (const std::optional<Id> id = take_due()) {
    if (!awaits_dispatch(*id)) return id;
  }
  return std::nullopt;
}

// On the critical path, a dispatch has a lane of its own, under the id of its first task.
bool WorkStream::awaits_dispatch(Id id) {
  const Entry& entry = entries_[id];
  const Task& task = graph_.task(id);
  if (!entry.gate || task.runs_ahead || !task.action.needs_a_unit() ||
      !gates_.hold(entry.gate, id, entry.launched, now()))
    return false;
  if (entry.gate->held.size() == 1)
    path_.start({id, Unit{Unit::Kind::accesses}}, now(), graph_.released_by(id), entry.launched);
  return true;
}

void WorkStream::end_dispatch() {
  const auto [first, since] = gates_.open_next();
  const std::size_t row = entries_[first].row;
  TimeByCause waits;
  waits.add(cause::host_launch, (now() - since).real());
  note_end(first, since);
  path_.end({first, Unit{Unit::Kind::accesses}}, 0, {since, since, waits}, row, log_[row]);
}

std::optional<WorkStream::Id> WorkStream::take_due() {
  if (!early_.empty() && early_.begin()->first <= now() + left_out()) {
    const Id id = early_.extract(early_.begin()).mapped();
    entries_[id].launched = now();
    path_.pace(now());
    return id;
  }
  while (const std::optional<Id> id = take_launched()) {
    if (entries_[*id].not_before <= now() + left_out()) return id;
    early_.emplace(entries_[*id].not_before, *id);
  }
  return std::nullopt;
}

std::optional<WorkStream::Id> WorkStream::take_launched() {
  if (!unlaunched_.empty() && entries_[unlaunched_.begin()->second].launched <= now())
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
  if (fast_forward_ != nullptr) {
    fast_forward_->start(entries_[id].age);
    fast_forward_->transfers().start(graph_.task(id));
  }
  path_.start(command_of(id), now(), graph_.released_by(id), entries_[id].launched);
}

void WorkStream::note_descriptor(Id id, const Descriptor& descriptor) {
  if (fast_forward_ != nullptr)
    fast_forward_->transfers().note_descriptor(entries_[id].age, graph_.task(id).unit, descriptor);
}

Time WorkStream::left_out_since(Time start) const {
  return fast_forward_ != nullptr ? fast_forward_->ledger().jumped_since(start) : Time{};
}

void WorkStream::note_end(Id id, Time started) {
  const Entry& entry = entries_[id];
  if (graph_.task(id).runs_ahead) started = Time::max();
  OperationResult& row = log_[entry.row];
  row.start = std::min(row.start, started);
  end_ = row.end = now();
  if (fast_forward_ != nullptr) fast_forward_->end(entry.tag, entry.row, {started, now()});
}

void WorkStream::end(Id id, const Ending& ending, std::uint64_t mark) {
  Entry& entry = entries_[id];
  entry.mark = mark;
  if (fast_forward_ != nullptr) fast_forward_->transfers().end(entry.age, graph_.task(id));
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
  const bool launches_collective = ops::collective_named(task.op_name()) != nullptr;
  waits.add(!on_device            ? cause::host_launch
            : launches_collective ? cause::link_launch
                                  : cause::pacing,
            (duration - notice).real());
  end(id, {now() - duration, now() - duration, waits}, 0);
}

void WorkStream::pass(Id id) {
  if (fast_forward_ != nullptr) fast_forward_->start(entries_[id].age);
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
  if (fast_forward_ != nullptr) fast_forward_->retire(entry.age, path_);
}

std::string WorkStream::describe(Id id) const {
  const Task& task = graph_.task(id);
  if (!task.action.needs_a_unit()) return fmt::format("{} ({})", task.origin.where, task.op_name());
  const std::string part =
      task.role == Task::Role::part ? fmt::format("a {} of ", task.op_name()) : "";
  return fmt::format("{}{} on {}", part, log_.describe(entries_[id].row), task.unit.name(config_));
}

}  // namespace millrace
