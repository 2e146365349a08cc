#pragma once

#include <memory>
#include <unordered_map>

#include "models/kit/base/slots.hpp"
#include "sim/ir/task.hpp"
#include "sim/runtime/hazards.hpp"

namespace millrace {

// The unfinished tasks, and what each waits for: data hazards, `after` and `stream`. The parts of
// an operation wait for all that the operation waits for, unless they load weights.
class TaskGraph {
 public:
  using Id = std::size_t;

  // Whole tasks and parts have an id, which holds until they are finished. Call in trace order.
  std::optional<Id> add(Task task);
  // One that no longer waits.
  std::optional<Id> take_ready();
  // Its followers learn `mark`, or without one, the mark that it learnt itself.
  void finish(Id id, std::uint64_t mark = 0);
  // The mark of the last to finish of those that it waited for.
  std::uint64_t released_by(Id id) const { return nodes_[id].released_by; }

  const Task& task(Id id) const { return *nodes_[id].task; }
  std::size_t unfinished() const { return unfinished_; }
  // The unfinished tasks that wait for this one.
  std::vector<Id> waiting_for(Id id) const;

 private:
  // One without a task to run only passes readiness on.
  struct Node {
    std::unique_ptr<Task> task;
    std::uint64_t serial = 0;
    std::size_t blockers = 1;  // with one that holds it while it is being linked
    std::vector<Id> followers;
    std::uint64_t released_by = 0;

    bool runs() const { return task && task->role != Task::Role::open; }
  };
  // Stays safe to hold after its node is gone.
  struct Handle {
    Id id = 0;
    std::uint64_t serial = 0;
  };

  Handle create(std::unique_ptr<Task> task);
  void link(Id blocker, Id follower);
  void link_if_live(Handle blocker, Id follower);
  void unblock(Id id);
  void link_hazards(const Task& task, Id follower);
  void link_order(const Operation& op, Id follower);
  void publish(Handle handle);
  void gather_into_one(std::vector<Handle>& handles);

  Slots<Node> nodes_;
  std::uint64_t created_ = 0;
  std::size_t unfinished_ = 0;
  HazardTracker hazards_;
  std::vector<Id> conflicts_;
  std::unordered_map<std::string, std::vector<Handle>> named_;
  std::unordered_map<std::string, Handle> last_in_stream_;
  Handle start_of_open_;  // the operation whose parts are coming
  Handle end_of_open_;
  std::vector<const Tensor*> covered_;  // by that operation
  std::deque<Id> ready_;
};

}  // namespace millrace
