#include <algorithm>

#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string placed(const std::string& name, const std::string& shape, const std::string& role) {
  return tensor(name, shape, "auto", "i8", R"("role": ")" + role + '"');
}

const OperationResult& of_iteration(const Result& result, const std::string& name,
                                    std::uint64_t iteration) {
  const auto found = std::ranges::find_if(result.ops, [&](const OperationResult& op) {
    return op.name == name && op.iteration == iteration;
  });
  REQUIRE(found != result.ops.end());
  return *found;
}

// Two products that share no tensor. `order` goes between them, and `fields` into the second.
std::string two_products(const std::string& order, const std::string& fields) {
  return trace(
      placed("x", "2, 1024, 128", "state") + placed("w", "2, 128, 128", "weights") +
          placed("y", "1024, 128", "state") + placed("z", "1024, 128", "state"),
      R"({"op": "matmul", "name": "one", "a": "x[0]", "b": "w[0]", "to": "y", "stream": 7},)" +
          order + R"({"op": "matmul", "name": "two", "a": "x[1]", "b": "w[1]", "to": "z")" +
          fields + "}");
}

TEST_CASE("instances: after, stream, wait and barrier hold within each") {
  // The first of three instances has one core, and the last has two and is faster.
  const auto uneven = [](const std::string& text) {
    return Experiment{.workload = text,
                      .settings = {"compile.instances=3", "cores.engines.matrix.clock=10MHz"},
                      .params = {"iterations=3"},
                      .verify = true};
  };
  for (const Result& result :
       run_all({uneven(two_products("", R"(, "after": "one")")),
                uneven(two_products("", R"(, "stream": 7)")),
                uneven(two_products(R"({"op": "barrier"},)", "")),
                uneven(two_products(R"({"op": "wait", "stream": 7},)", "")),
                uneven(two_products(R"({"op": "wait", "after": "one"},)", ""))})) {
    for (const std::uint64_t i : {0, 1, 2})
      CHECK(of_iteration(result, "two", i).start == of_iteration(result, "one", i).end);
    CHECK(of_iteration(result, "two", 2).start < of_iteration(result, "one", 0).end);
    CHECK(std::ranges::count(result.ops, "barrier", &OperationResult::op) == 0);
  }
}

TEST_CASE("instances: a barrier costs the host's time, and no weights are loaded past it") {
  const Experiment experiment{two_products(R"({"op": "barrier"},)", ""),
                              {"compile.instances=2", "host.notice=30us", "host.launch=10ns"},
                              {"iterations=2"}};
  const Result result = run_one(experiment);
  for (const std::uint64_t i : {0, 1}) {
    CHECK(of_iteration(result, "two", i).start ==
          of_iteration(result, "one", i).end + 30_us + 10_ns);
  }
  const Compiled compiled(experiment);
  const Task* whole = nullptr;
  std::size_t loads = 0;
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::open) whole = &task;
    if (!task.runs_ahead || whole == nullptr || whole->origin.name != "two") continue;
    ++loads;
    CHECK(std::ranges::count(task.order.after, whole->order.after.at(0)) == 1);
  }
  CHECK(loads >= 2);
}

TEST_CASE("instances: an unknown name is refused as it is written") {
  CHECK_THROWS_WITH(
      run_one({two_products("", R"(, "after": "on")"), {"compile.instances=2"}, {"iterations=2"}}),
      Catch::Contains("unknown earlier operation 'on'"));
}

TEST_CASE("instances: each uses only its own cores and their DMA engines") {
  const std::string reach = GENERATE(R"(host.reaches=["dram"])", R"(host.reaches=["l1"])");
  const Compiled compiled(
      {trace(
           placed("x", "64, 64", "input") + tensor("a", "3, 4096", "dram"),
           R"({"op": "relu", "inputs": "x", "to": "x"}, {"op": "copy", "from": "a[0]", "to": "a[1]"},
                {"op": "copy", "from": "a[0]", "to": "a[2]"})"),
       {"compile.instances=2", "dma.system.count=0", reach},
       {"iterations=4"}});
  std::uint64_t iteration = 0;
  std::array<std::size_t, 4> copies{};
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part) iteration = task.origin.iteration;
    if (task.role == Task::Role::open || !task.action.needs_a_unit() || !task.unit.core()) continue;
    CHECK(task.unit.index / 2 == iteration % 2);
    if (task.role == Task::Role::whole && task.action.moves_data()) ++copies.at(task.unit.index);
  }
  CHECK(copies == std::array<std::size_t, 4>{2, 2, 2, 2});
}

TEST_CASE("instances: their temporaries in DRAM do not take each other's room") {
  std::string tensors = placed("t0", "256, 128", "state") + placed("w", "128, 128", "weights");
  std::string ops;
  for (int i = 1; i <= 8; ++i) {
    const std::string result = "t" + std::to_string(i);
    tensors += placed(result, "256, 128", "temporary");
    ops += R"({"op": "matmul", "a": "t)" + std::to_string(i - 1) + R"(", "b": "w", "to": ")" +
           result + R"("},)";
  }
  const Result result = run_one({trace(tensors, ops),
                                 {"cores.count=2", "compile.instances=2",
                                  "compile.activations_in=dram", "cores.engines.matrix.clock=1MHz"},
                                 {"iterations=2"}});
  // Side by side, each does eight products of one fold of 256 rows, with a fill and drain of 382.
  CHECK(to_ns(result.time) == Approx(8 * (256 + 382) * 1000).epsilon(0.02));
}

TEST_CASE("instances: operations with more tiles than the window run side by side") {
  const Result result = run_one({two_products("", ""),
                                 {"cores.count=2", "compile.instances=2", "compile.window=4",
                                  "compile.tile.m=16", "cores.engines.matrix.clock=1MHz"},
                                 {"iterations=2"}});
  // Each does two products of 64 tiles. A tile is one fold of 16 rows, with a fill and drain of
  // 382.
  CHECK(to_ns(result.time) == Approx(2 * 64 * (16 + 382) * 1000).epsilon(0.02));
}

}  // namespace
}  // namespace millrace::test
