#include "sim/runtime/task_graph.hpp"

#include <algorithm>
#include <functional>

#include "sim/io/errors.hpp"
#include "sim/ir/shards.hpp"

namespace millrace {
namespace {

bool is_among(const std::vector<const Layout*>& layouts, const View& view) {
  return std::ranges::count(layouts, view.layout().get()) != 0;
}

// Only operations and markers have sharded operands, and only their order matters here.
void replace_shards_by_pieces(Task& task) {
  if (task.role == Task::Role::part && task.action.needs_a_unit()) return;
  if (!has_shards(task.action)) return;
  task.origin.reported_as = task.op_name();
  task.action =
      marker_on_pieces(task.action, task.action.needs_a_unit() ? ops::begin : *task.action.kind);
}

// An operation leaves its weights to its parts, so that their loads can run ahead of it. Outside
// of L1, it covers its parts' accesses to its other tensors, but for a result that engines work on
// in place, one step after another.
void for_each_access(const Task& task, const std::vector<const Layout*>& covered, auto visit) {
  const Action& action = task.action;
  const bool opens = task.role == Task::Role::open;
  const auto visit_if_own = [&](const View& view, bool writes) {
    if (opens && view.holds_weights() && !writes) return;
    if (view.is_in_l1() || !is_among(covered, view) ||
        (action.is_compute() && view.layout() == action.output.layout())) {
      visit(view, writes);
    }
  };
  action.for_each_read([&](const View& view) { visit_if_own(view, false); });
  if (action.writes() || opens)
    action.for_each_output([&](const View& view) { visit_if_own(view, true); });
}

}  // namespace

std::optional<TaskGraph::Id> TaskGraph::add(Task task) {
  ++age_;
  replace_shards_by_pieces(task);
  if (task.role == Task::Role::open) {
    open(std::move(task));
    return std::nullopt;
  }
  if (task.role == Task::Role::close) {
    publish(open_.extract(task.operation).mapped().end, {});
    return std::nullopt;
  }

  ++unfinished_;
  const Handle handle = create(std::make_unique<Task>(std::move(task)));
  const Task& added = this->task(handle.id);
  if (added.role == Task::Role::whole) {
    link_to_earlier(added, {}, handle.id);
    publish(handle, {});
    remember(handle);
    return handle.id;
  }
  const auto& [start, end, covered] = open_.at(added.operation);
  const auto is_covered = std::bind_front(is_among, std::cref(covered));
  link_to_earlier(added, covered, handle.id);
  if (!added.runs_ahead || is_covered(added.action.inputs[0]) ||
      added.action.any_output(is_covered)) {
    link_if_live(start, handle.id);
  }
  link(handle.id, end.id);
  publish(handle, covered);
  return handle.id;
}

void TaskGraph::add_stand_in(Task task, std::uint64_t distance) {
  const Handle model = distance <= recent_.size() ? recent_[recent_.size() - distance] : Handle{};
  if (!is_live(model)) {
    for (const Label label : task.order.labels) labelled_.try_emplace(label, 1, Handle{});
    return remember({});
  }
  task.role = Task::Role::open;
  replace_shards_by_pieces(task);
  const Handle handle = node_to_stand_in(model);
  nodes_[handle.id].task = std::make_unique<Task>(std::move(task));
  nodes_[handle.id].is_stand_in = true;
  publish(handle, {});
  remember(handle);
}

// A stand-in for which nothing waits gives up its node, so that skips in a row take no more memory
// than one.
TaskGraph::Handle TaskGraph::node_to_stand_in(Handle model) {
  if (Node& node = nodes_[model.id];
      node.is_stand_in && node.followers.empty() && node.blockers > 0) {
    withdraw_accesses(*node.task, model.id);
    ++node.blockers;
    node.serial = ++created_;
    return {model.id, node.serial};
  }
  const Handle handle = create(nullptr);
  link(model.id, handle.id);
  return handle;
}

void TaskGraph::withdraw_accesses(const Task& task, Id id) {
  for_each_access(task, {},
                  [&](const View& view, bool writes) { hazards_.remove(view, writes, id); });
}

void TaskGraph::remember(Handle operation) {
  constexpr std::size_t most_remembered = 1U << 21U;
  recent_.push_back(operation);
  while (!recent_.empty() && (!is_live(recent_.front()) || recent_.size() > most_remembered))
    recent_.pop_front();
}

void TaskGraph::open(Task task) {
  OpenOperation& opened = open_[task.operation];
  opened.end = create(std::make_unique<Task>(std::move(task)));
  remember(opened.end);
  opened.start = create(nullptr);
  const Task& whole = this->task(opened.end.id);
  nodes_[opened.start.id].starts = whole.operation;
  link(opened.start.id, opened.end.id);
  link_to_earlier(whole, {}, opened.start.id);
  unblock(opened.start.id);
  for_each_access(whole, {}, [&opened](const View& view, bool /*writes*/) {
    opened.covered.push_back(view.layout().get());
  });
}

std::optional<TaskGraph::Id> TaskGraph::take_ready() {
  while (!ready_.empty()) {
    const Id id = ready_.front();
    ready_.pop_front();
    if (nodes_[id].runs()) return id;
    finish(id);
  }
  return std::nullopt;
}

void TaskGraph::finish(Id id, std::uint64_t mark) {
  const Node node = nodes_.remove(id);
  nodes_[id].serial = 0;
  if (node.runs()) --unfinished_;
  if (node.starts && on_free_) on_free_(*node.starts);
  if (node.task) withdraw_accesses(*node.task, id);
  for (const Id follower : node.followers) {
    nodes_[follower].released_by = mark != 0 ? mark : node.released_by;
    unblock(follower);
  }
}

std::vector<TaskGraph::Id> TaskGraph::waiting_for(Id id) const {
  std::vector<Id> found;
  std::vector<Id> reached = nodes_[id].followers;
  for (std::size_t i = 0; i < reached.size(); ++i) {
    const Node& node = nodes_[reached[i]];
    if (node.runs()) {
      found.push_back(reached[i]);
      continue;
    }
    for (const Id next : node.followers) {
      if (std::ranges::count(reached, next) == 0) reached.push_back(next);
    }
  }
  return found;
}

TaskGraph::Handle TaskGraph::create(std::unique_ptr<Task> task) {
  ++created_;
  return {nodes_.add({std::move(task), created_, age_}), created_};
}

bool TaskGraph::is_live(Handle handle) const {
  return handle.serial != 0 && nodes_[handle.id].serial == handle.serial;
}

void TaskGraph::link(Id blocker, Id follower) {
  std::vector<Id>& followers = nodes_[blocker].followers;
  if (!followers.empty() && followers.back() == follower) return;
  followers.push_back(follower);
  const Node& first = nodes_[blocker];
  Node& second = nodes_[follower];
  ++second.blockers;
  second.youngest_blocker =
      std::max(second.youngest_blocker, first.task ? first.age : first.youngest_blocker);
}

void TaskGraph::link_if_live(Handle blocker, Id follower) {
  if (is_live(blocker)) link(blocker.id, follower);
}

void TaskGraph::unblock(Id id) {
  if (--nodes_[id].blockers == 0) ready_.push_back(id);
}

void TaskGraph::link_to_earlier(const Task& task, const Layouts& covered, Id follower) {
  conflicts_.clear();
  for_each_access(task, covered, [this](const View& view, bool writes) {
    hazards_.find_conflicts(view, writes, conflicts_);
  });
  for (const Id blocker : conflicts_) link(blocker, follower);

  if (task.order.stream) link_if_live(last_in_stream_[*task.order.stream], follower);
  for (const Label label : task.order.after) {
    const auto found = labelled_.find(label);
    if (found == labelled_.end()) refuse_label(task, label);
    gather_into_one(found->second);
    link_if_live(found->second.front(), follower);
  }
}

void TaskGraph::refuse_label(const Task& task, Label label) const {
  std::vector<std::string> names;
  for (const auto& [known, handles] : labelled_) names.push_back(labels_.name_of(known));
  std::ranges::sort(names);
  throw InputError(
      task.origin.place(*task.action.kind),
      "after: " + unknown_name("earlier operation", labels_.name_of(label), names) +
          ". A later one cannot be named, since two could then wait for each other in a cycle");
}

// From here on, later tasks can find this one.
void TaskGraph::publish(Handle handle, const Layouts& covered) {
  constexpr std::size_t most_of_a_label = 16;
  const Task& published = task(handle.id);
  for_each_access(published, covered,
                  [&](const View& view, bool writes) { hazards_.add(view, writes, handle.id); });
  if (published.order.stream) last_in_stream_[*published.order.stream] = handle;
  for (const Label label : published.order.labels) {
    std::vector<Handle>& handles = labelled_[label];
    if (handles.size() == most_of_a_label) gather_into_one(handles);
    handles.push_back(handle);
  }
  unblock(handle.id);
}

// Waiting for many tasks of one label then takes one link, not many.
void TaskGraph::gather_into_one(std::vector<Handle>& handles) {
  if (handles.size() == 1) return;
  const Handle join = create(nullptr);
  for (const Handle handle : handles) link_if_live(handle, join.id);
  unblock(join.id);
  handles = {join};
}

}  // namespace millrace
