#include "sim/runtime/path_tracker.hpp"

#include <algorithm>
#include <utility>

#include "models/dma/dma_causes.hpp"

namespace millrace {
namespace {

// An engine that streams share explains only the time since it ended a command of any of them.
TimeByCause waits_since(Time since, const Ending& ending, Time end) {
  TimeByCause waits;
  waits.add_like(ending.waits, (end - std::max(since, ending.since)).real());
  if (ending.since > since) waits.add(cause::dma_bandwidth, (ending.since - since).real());
  return waits;
}

}  // namespace

PathTracker::Lane& PathTracker::lane_of(Command command) {
  const Unit unit = command.unit;
  if (unit.kind == Unit::Kind::accesses) return lanes_[{unit.kind, 0, command.id}];
  return lanes_[{unit.kind, unit.index, unit.kind == Unit::Kind::engine ? unit.engine : 0}];
}

// A command that queues behind others on its lane continues their path.
void PathTracker::start(Command command, Time now, std::uint64_t released_by, Time launched) {
  Lane& lane = lane_of(command);
  if (lane.running++ == 0) lane.path = path_to(now, released_by, launched, command.unit.core());
}

PathTracker::Path PathTracker::path_to(Time now, std::uint64_t released_by, Time launched,
                                       std::optional<std::size_t> core) const {
  const bool waited_for_host = launched == now && now > host_base_.time;
  const Path* before = waited_for_host ? nullptr : ended_at(now, released_by, core);
  return before != nullptr ? *before : host_path(now);
}

// A task that its mark did not release waited for room in its core's queue, or in the window.
const PathTracker::Path* PathTracker::ended_at(Time now, std::uint64_t mark,
                                               std::optional<std::size_t> core) const {
  if (ended_.empty() || ended_.back().path.time != now) return nullptr;
  auto found = std::ranges::find(ended_, mark, &Ended::mark);
  if (found == ended_.end()) found = std::ranges::find(ended_, core, &Ended::core);
  return &(found == ended_.end() ? ended_.back() : *found).path;
}

PathTracker::Path PathTracker::host_path(Time now) const {
  const Time span = now - host_base_.time;
  const Time noticing = std::min(span, notices_);
  Path path{now, host_base_.whole};
  path.own.add(cause::host_notice, noticing.real());
  path.own.add(now == paced_until_ ? cause::pacing : cause::host_launch, (span - noticing).real());
  path.whole.add(path.own);
  return path;
}

void PathTracker::end(Command command, std::uint64_t mark, const Ending& ending, std::size_t row,
                      OperationResult& op) {
  Lane& lane = lane_of(command);
  --lane.running;
  Path& path = lane.path;
  if (command.unit.core() || ending.since == path.time) {
    extend(path, ending.waits, row, op);
  } else {
    extend(path, waits_since(path.time, ending, op.end), row, op);
  }
  if (!ended_.empty() && ended_.back().path.time != path.time) ended_.clear();
  ended_.push_back({path, mark, command.unit.core()});
}

void PathTracker::end_at_once(std::uint64_t released_by, Time launched, std::size_t row,
                              OperationResult& op) const {
  if (op.duration() == Time{}) return;
  Path path = path_to(op.end, released_by, launched, std::nullopt);
  extend(path, {}, row, op);
}

// Takes the path on to the operation's end, through a task that spent its time on `waits`.
void PathTracker::extend(Path& path, const TimeByCause& waits, std::size_t row,
                         OperationResult& op) {
  if (path.row != row || path.own_since != op.start) enter_row(path, row, op);
  path.time = op.end;
  path.whole.add(waits);
  path.own.add(waits);
  if (path.own_since == op.start) {
    op.path = BriefPath(path.own);
    return;
  }
  // The task began before its operation, as a load that runs ahead does. Only the rest counts.
  TimeByCause rest;
  if (op.duration() != Time{}) {
    rest.add(path.own, op.duration().real() / (op.end - path.own_since).real());
  }
  op.path = BriefPath(rest);
}

// Makes `own` cover the operation's time up to the path's. That time is explained by the path as
// far as it was in this operation, and then by the operation's earlier tasks. For the rest, the
// operation waited for what the path did.
void PathTracker::enter_row(Path& path, std::size_t row, const OperationResult& op) {
  const bool was_in_row = std::exchange(path.row, row) == row;
  path.own_since = std::min(path.time, op.start);
  if (path.time <= op.start) {
    path.own.clear();
    return;
  }
  double left = (path.time - op.start).real();
  TimeByCause own;
  const auto explain_by = [&](const TimeByCause& known) {
    const double time = std::min(left, known.total());
    own.add_like(known, time);
    left -= time;
  };
  if (was_in_row) explain_by(path.own);
  explain_by(op.path.waits());
  own.add_like(path.own.total() > 0 ? path.own : path.whole, left);
  path.own = own;
}

void PathTracker::host_waits(Time now) {
  if (const Path* awaited = ended_at(now, 0, std::nullopt);
      awaited != nullptr && host_base_.time != now) {
    host_base_ = *awaited;
    notices_ = Time{};
  }
  notices_ += notice_;
}

TimeByCause PathTracker::finish(Time work_end, Time noticed, Time settled) const {
  const Path* last = ended_at(work_end, 0, std::nullopt);
  TimeByCause waits = last != nullptr ? last->whole : host_path(work_end).whole;
  waits.add(cause::host_notice, (noticed - work_end).real());
  waits.add(cause::dram_bandwidth, (settled - noticed).real());
  return waits;
}

}  // namespace millrace
