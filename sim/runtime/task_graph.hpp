#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>

#include "models/kit/base/slots.hpp"
#include "sim/ir/task.hpp"
#include "sim/runtime/hazards.hpp"

namespace millrace {

// The unfinished tasks, and what each waits for: data hazards, `after` and `stream`. The parts of
// an operation wait for all that the operation waits for, unless they run ahead.
//
// Later tasks see an operation's accesses only once it is closed. So operations that are open
// together do not wait for each other, and the labels of their parts give the edges between them.
class TaskGraph {
 public:
  using Id = std::size_t;

  // `labels` has the names for a message about a label that no earlier task has.
  // `on_free` gets the number of each opened operation once that waits for no other.
  explicit TaskGraph(const Labels& labels, std::function<void(std::uint64_t)> on_free = {})
      : labels_(labels), on_free_(std::move(on_free)) {}

  // Call it in the order of the trace. Whole tasks and parts get an id, which holds until they are
  // finished.
  std::optional<Id> add(Task task);
  // Lets later tasks wait for an operation that is left out, as if it were the one that came
  // `distance` operations before it.
  void add_stand_in(Task task, std::uint64_t distance);
  // Returns a task that no longer waits, if there is one.
  std::optional<Id> take_ready();
  // The tasks that waited for this one note `mark` as what released them. With no mark, they note
  // what released this one.
  void finish(Id id, std::uint64_t mark = 0);
  // The mark of the last to finish among the tasks that this one waited for.
  std::uint64_t released_by(Id id) const { return nodes_[id].released_by; }

  // The age of the youngest task or operation that this one had to wait for, or 0. Each call of
  // add() is one step of age.
  std::uint64_t youngest_blocker(Id id) const { return nodes_[id].youngest_blocker; }

  const Task& task(Id id) const { return *nodes_[id].task; }
  std::size_t unfinished() const { return unfinished_; }
  // The unfinished tasks that wait for this one.
  std::vector<Id> waiting_for(Id id) const;

 private:
  // A node with no task to run only passes readiness on.
  struct Node {
    std::unique_ptr<Task> task;
    std::uint64_t serial = 0;
    std::uint64_t age = 0, youngest_blocker = 0;
    std::size_t blockers = 1;  // The extra one holds the node back while it is being linked.
    std::vector<Id> followers;
    std::uint64_t released_by = 0;
    bool is_stand_in = false;
    std::optional<std::uint64_t> starts;  // The parts of this operation wait for it.

    bool runs() const { return task && task->role != Task::Role::open; }
  };
  // A handle stays safe to hold after its node is gone.
  struct Handle {
    Id id = 0;
    std::uint64_t serial = 0;
  };
  using Layouts = std::vector<const Layout*>;
  struct OpenOperation {
    Handle start, end;
    Layouts covered;  // The operation answers for its parts' accesses to these.
  };

  void open(Task task);
  Handle create(std::unique_ptr<Task> task);
  Handle node_to_stand_in(Handle model);
  void withdraw_accesses(const Task& task, Id id);
  bool is_live(Handle handle) const;
  void remember(Handle operation);
  void link(Id blocker, Id follower);
  void link_if_live(Handle blocker, Id follower);
  void unblock(Id id);
  void link_to_earlier(const Task& task, const Layouts& covered, Id follower);
  [[noreturn]] void refuse_label(const Task& task, Label label) const;
  void publish(Handle handle, const Layouts& covered);
  void gather_into_one(std::vector<Handle>& handles);

  const Labels& labels_;
  std::function<void(std::uint64_t)> on_free_;
  Slots<Node> nodes_;
  std::uint64_t created_ = 0, age_ = 0;
  std::size_t unfinished_ = 0;
  HazardTracker hazards_;
  std::vector<Id> conflicts_;
  std::unordered_map<Label, std::vector<Handle>> labelled_;
  std::unordered_map<Label, Handle> last_in_stream_;
  std::map<std::uint64_t, OpenOperation> open_;
  std::deque<Handle>
      recent_;  // These are the ends of the operations since the oldest unfinished one.
  std::deque<Id> ready_;
};

}  // namespace millrace
