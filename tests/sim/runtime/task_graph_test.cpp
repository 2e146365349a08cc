#include "sim/runtime/task_graph.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Feeds a graph by hand. Each task is a copy between two rows of one tensor in DRAM.
class FedGraph {
 public:
  void add(Task::Role role, std::uint64_t operation, const std::string& name,
           std::uint64_t from = 0, std::uint64_t to = 0, const std::string& after = "") {
    Task task{.role = role,
              .action = copy_action(rows_.narrowed(0, from, 1), rows_.narrowed(0, to, 1)),
              .order = {.labels = {labels_.of(name)}},
              .origin = {.name = name},
              .operation = operation};
    if (!after.empty()) task.order.after = {labels_.of(after)};
    graph_.add(std::move(task));
  }

  // Finishes the tasks that are ready now, and returns their names.
  std::string step() {
    std::vector<TaskGraph::Id> ready;
    while (const std::optional<TaskGraph::Id> id = graph_.take_ready()) ready.push_back(*id);
    std::string names;
    for (const TaskGraph::Id id : ready) {
      names += graph_.task(id).origin.name + " ";
      graph_.finish(id);
    }
    return names;
  }

 private:
  View rows_ = scratch_view({.name = "rows", .shape = {8, 64}}, {});
  Labels labels_;
  TaskGraph graph_{labels_};
};

TEST_CASE("task graph: an operation waits for the whole of an earlier one that is closed") {
  FedGraph graph;
  graph.add(Task::Role::open, 1, "a", 0, 1);
  graph.add(Task::Role::part, 1, "a0", 0, 1);
  graph.add(Task::Role::part, 1, "a1", 0, 1, "a0");
  graph.add(Task::Role::close, 1, "");
  graph.add(Task::Role::open, 2, "b", 1, 2);
  graph.add(Task::Role::part, 2, "b0", 1, 2, "a0");
  graph.add(Task::Role::close, 2, "");
  CHECK(graph.step() == "a0 ");
  CHECK(graph.step() == "a1 ");
  CHECK(graph.step() == "b0 ");
}

TEST_CASE("task graph: operations that are open together have only the edges between their tiles") {
  FedGraph graph;
  graph.add(Task::Role::open, 1, "a", 0, 1);
  graph.add(Task::Role::open, 2, "b", 1, 2);
  graph.add(Task::Role::part, 1, "a0", 0, 1);
  graph.add(Task::Role::part, 2, "b0", 1, 2, "a0");
  graph.add(Task::Role::part, 1, "a1", 0, 1, "a0");
  graph.add(Task::Role::part, 2, "b1", 1, 2, "a1");
  graph.add(Task::Role::close, 1, "");
  graph.add(Task::Role::close, 2, "");
  graph.add(Task::Role::whole, 3, "c", 2, 3);
  CHECK(graph.step() == "a0 ");
  CHECK(graph.step() == "b0 a1 ");
  CHECK(graph.step() == "b1 ");
  CHECK(graph.step() == "c ");
}

}  // namespace
}  // namespace millrace::test
