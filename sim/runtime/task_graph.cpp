#include "sim/runtime/task_graph.hpp"

#include <algorithm>

#include "sim/io/errors.hpp"

namespace millrace {
namespace {

bool is_among(const std::vector<const Tensor*>& tensors, const View& view) {
  return std::ranges::count(tensors, &view.tensor().root()) != 0;
}

// An operation leaves its weights to its parts, so that their loads can run ahead of it. Outside
// of L1, it covers its parts' accesses to its other tensors, but for a result that engines work on
// in place, one step after another.
template <class Visit>
void for_each_access(const Task& task, const std::vector<const Tensor*>& covered, Visit visit) {
  const auto visit_if_own = [&](const View& view, bool writes) {
    if (task.role == Task::Role::open && view.holds_weights() && !writes) return;
    if (task.role != Task::Role::part || view.tensor().is_in_l1 || !is_among(covered, view) ||
        (task.op.is_compute() && &view.tensor().root() == &task.op.output.tensor().root())) {
      visit(view, writes);
    }
  };
  task.op.for_each_read([&](const View& view) { visit_if_own(view, false); });
  if (task.op.writes() || (task.op.output && task.role == Task::Role::open))
    visit_if_own(task.op.output, true);
}

}  // namespace

std::optional<TaskGraph::Id> TaskGraph::add(Task task) {
  if (task.role == Task::Role::close) {
    publish(end_of_open_);
    covered_.clear();
    return std::nullopt;
  }
  const Task::Role role = task.role;
  const Handle handle = create(std::make_unique<Task>(std::move(task)));
  const Task& added = this->task(handle.id);
  if (role == Task::Role::open) {
    end_of_open_ = handle;
    start_of_open_ = create(nullptr);
    link(start_of_open_.id, handle.id);
    link_hazards(added, start_of_open_.id);
    link_order(added.op, start_of_open_.id);
    unblock(start_of_open_.id);
    for_each_access(added, {}, [this](const View& view, bool /*writes*/) {
      covered_.push_back(&view.tensor().root());
    });
    return std::nullopt;
  }

  ++unfinished_;
  link_hazards(added, handle.id);
  link_order(added.op, handle.id);
  if (role == Task::Role::part) {
    if (!added.runs_ahead() || is_among(covered_, added.op.inputs[0]) ||
        is_among(covered_, added.op.output)) {
      link_if_live(start_of_open_, handle.id);
    }
    link(handle.id, end_of_open_.id);
  }
  publish(handle);
  return handle.id;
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
  if (node.task) {
    for_each_access(*node.task, {},
                    [&](const View& view, bool writes) { hazards_.remove(view, writes, id); });
  }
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
  return {nodes_.add({std::move(task), created_}), created_};
}

void TaskGraph::link(Id blocker, Id follower) {
  std::vector<Id>& followers = nodes_[blocker].followers;
  if (!followers.empty() && followers.back() == follower) return;
  followers.push_back(follower);
  ++nodes_[follower].blockers;
}

void TaskGraph::link_if_live(Handle blocker, Id follower) {
  if (blocker.serial != 0 && nodes_[blocker.id].serial == blocker.serial)
    link(blocker.id, follower);
}

void TaskGraph::unblock(Id id) {
  if (--nodes_[id].blockers == 0) ready_.push_back(id);
}

void TaskGraph::link_hazards(const Task& task, Id follower) {
  conflicts_.clear();
  for_each_access(task, covered_, [this](const View& view, bool writes) {
    hazards_.find_conflicts(view, writes, conflicts_);
  });
  for (const Id blocker : conflicts_) link(blocker, follower);
}

void TaskGraph::link_order(const Operation& op, Id follower) {
  if (!op.stream.empty()) link_if_live(last_in_stream_[op.stream], follower);
  for (const std::string& name : op.after) {
    const auto found = named_.find(name);
    if (found == named_.end()) {
      std::vector<std::string> names;
      for (const auto& [known, handles] : named_) names.push_back(known);
      std::ranges::sort(names);
      op.fail("after: " + unknown_name("earlier operation", name, names) +
              ". A later one cannot be named, since two could then wait for each other in a cycle");
    }
    gather_into_one(found->second);
    link_if_live(found->second.front(), follower);
  }
}

// From here on, later tasks can find this one.
void TaskGraph::publish(Handle handle) {
  constexpr std::size_t most_of_a_name = 16;
  const Task& published = task(handle.id);
  for_each_access(published, covered_,
                  [&](const View& view, bool writes) { hazards_.add(view, writes, handle.id); });
  const Operation& op = published.op;
  if (!op.stream.empty()) last_in_stream_[op.stream] = handle;
  const auto enlist = [&](const std::string& name) {
    if (name.empty()) return;
    std::vector<Handle>& handles = named_[name];
    if (handles.size() == most_of_a_name) gather_into_one(handles);
    handles.push_back(handle);
  };
  enlist(op.name);
  enlist(op.part_of);
  std::ranges::for_each(op.within, enlist);
  unblock(handle.id);
}

// So that waiting for many operations of one name takes one link, not many.
void TaskGraph::gather_into_one(std::vector<Handle>& handles) {
  if (handles.size() == 1) return;
  const Handle join = create(nullptr);
  for (const Handle handle : handles) link_if_live(handle, join.id);
  unblock(join.id);
  handles = {join};
}

}  // namespace millrace
