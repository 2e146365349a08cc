#include <fmt/core.h>

#include <set>

#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::vector<Task> tiles_where(const Compiled& compiled, auto predicate) {
  std::vector<Task> found;
  std::ranges::copy_if(compiled.tasks, std::back_inserter(found), [&](const Task& task) {
    return task.role == Task::Role::part && std::invoke(predicate, task.action);
  });
  return found;
}

std::vector<std::size_t> computing_cores(const Experiment& experiment) {
  std::vector<std::size_t> cores;
  for (const Task& task : tiles_where(Compiled(experiment), &Action::is_compute))
    cores.push_back(task.unit.index);
  return cores;
}

// The different values of x (0) or y (1) among the receivers of a multicast.
std::size_t spread_along(const Compiled& compiled, const Task& multicast, std::size_t dimension) {
  std::set<int> places;
  multicast.action.for_each_output([&](const View& view) {
    const noc::NodeId node = compiled.topology.nodes_of(view.memory()).at(0);
    places.insert(compiled.topology.grid()->coordinate(node, dimension));
  });
  return places.size();
}

// Four cores stand in a row, and DRAM is at the end that core 3 has.
std::vector<std::string> row_of_cores(const std::vector<std::string>& more) {
  std::vector<std::string> settings{"l2=null",
                                    "fabric.kind=mesh",
                                    "fabric.columns=5",
                                    "fabric.rows=1",
                                    "fabric.nodes.cores=[[0,0],[1,0],[2,0],[3,0]]",
                                    "fabric.nodes.dram=[[4,0]]"};
  settings.insert(settings.end(), more.begin(), more.end());
  return settings;
}

std::string square_product(std::uint64_t side, const std::string& a_in = "dram",
                           const std::string& of_a = "") {
  const std::string shape = fmt::format("{0}, {0}", side);
  return trace(tensor("a", shape, a_in, "i8", of_a) + tensor("b", shape, "dram") +
                   tensor("c", shape, a_in, "i8", of_a),
               R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
}

TEST_CASE("distances: small operations take turns from the nearest core on, and a chain stays") {
  const std::string work = trace(tensor("x", "3, 64", "dram") + tensor("y", "64", "dram") +
                                     tensor("z", "64", "dram") + tensor("w", "64", "dram"),
                                 R"({"op": "relu", "inputs": ["x[0]"], "to": "y"},
                                    {"op": "relu", "inputs": ["x[1]"], "to": "z"},
                                    {"op": "exp", "inputs": ["z"], "to": "w"})");
  const std::vector<std::string> one_core{"compile.cores=1", "compile.fuse=false"};
  CHECK(computing_cores({work, row_of_cores(one_core)}) == std::vector<std::size_t>{3, 2, 2});
  CHECK(computing_cores({work, one_core}) == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE("distances: a few shards lie near what their maker reads, and the next ones follow") {
  const auto vector = [](const std::string& name, const std::string& role) {
    return tensor(name, "8, 256", "auto", "i8", R"("role": ")" + role + '"');
  };
  const std::string work = trace(
      tensor("x", "8, 256", "dram") + vector("t", "temporary") + vector("u", "temporary") +
          tensor("y", "8, 256", "dram"),
      R"({"op": "relu", "inputs": ["x"], "to": "t"}, {"op": "exp", "inputs": ["t"], "to": "u"},
         {"op": "neg", "inputs": ["u"], "to": "y"})");
  const std::vector<std::size_t> cores =
      computing_cores({work, row_of_cores({"cores.reaches_other_l1=true", "compile.cores=2",
                                           "compile.fuse=false", "compile.depth_first=false"})});
  CHECK(std::set(cores.begin(), cores.end()) == std::set<std::size_t>{2, 3});
}

TEST_CASE("distances: multicasts run along rows and columns, however the cores are numbered") {
  // Nine tiles go to a grid of 4 x 4 cores, whose numbers are in no order.
  std::string nodes;
  for (int core = 0; core < 16; ++core)
    nodes += fmt::format("{}[{},{}]", core == 0 ? "" : ",", core * 7 % 4, core * 7 % 16 / 4);
  const Compiled compiled(
      {square_product(384),
       {"l2=null", "cores.count=16", "fabric.kind=mesh", "fabric.columns=5", "fabric.rows=4",
        "fabric.nodes.cores=[" + nodes + "]", "fabric.multicast=true", "compile.tile.m=128",
        "compile.tile.n=128", "compile.tile.k=384"}});
  std::multiset<std::pair<std::size_t, std::size_t>> spreads;
  for (const Task& task : tiles_where(compiled, &Action::is_multicast))
    spreads.emplace(spread_along(compiled, task, 0), spread_along(compiled, task, 1));
  CHECK(spreads.size() == 6);
  CHECK(spreads.count({3, 1}) == 3);
  CHECK(spreads.count({1, 3}) == 3);
}

TEST_CASE("distances: rows and columns take different networks, and a shard's owner sends it") {
  const Compiled compiled({.workload = square_product(512, "l1", R"("shard": [8, 8])"),
                           .settings = {"compile.tile.k=64"},
                           .config = "wormhole"});
  const std::vector<Task> multicasts = tiles_where(compiled, &Action::is_multicast);
  // Each of 8 steps has one for every row and every column.
  CHECK(multicasts.size() == 8UL * 16);
  for (const Task& task : multicasts) {
    const MemoryInfo& source = compiled.memories[task.action.inputs[0].memory()];
    const bool is_of_a = source.kind == MemoryKind::l1;
    CHECK(spread_along(compiled, task, is_of_a ? 1 : 0) == 1);
    CHECK(task.action.network == (is_of_a ? 1 : 0));
    CHECK((!is_of_a || task.unit.index == source.index));
  }
}

TEST_CASE("distances: a core's data takes the network on which it has the shorter way") {
  // The rings go opposite ways, so core 3 reads by the one that goes down and writes by the other.
  const Compiled compiled({trace(tensor("x", "64", "dram") + tensor("y", "64", "dram"),
                                 R"({"op": "relu", "inputs": ["x"], "to": "y", "core": 3})"),
                           row_of_cores({"fabric.kind=ring", R"(fabric.networks=["+x", "-x"])"})});
  const std::vector<Task> moves = tiles_where(compiled, &Action::moves_data);
  REQUIRE(moves.size() == 2);
  CHECK(moves[0].action.network == 1);
  CHECK(moves[1].action.network == 0);
}

}  // namespace
}  // namespace millrace::test
