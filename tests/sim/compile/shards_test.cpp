#include <set>

#include "sim/ir/shards.hpp"

#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/compile/interpreter.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

const std::string reaching = "cores.reaches_other_l1=true";

std::string sharded(const std::string& name, const std::string& shape, const std::string& shard) {
  return tensor(name, shape, "l1", "i8", R"("shard": )" + shard);
}

std::vector<Task> copies_in(const Compiled& compiled) {
  std::vector<Task> copies;
  std::ranges::copy_if(compiled.tasks, std::back_inserter(copies), [](const Task& task) {
    return task.role == Task::Role::part && task.action.is(ops::copy);
  });
  return copies;
}

Interpreter::Numbers result_named(const std::string& name, const Experiment& experiment) {
  Interpreter interpreter;
  for (const Task& task : Compiled(experiment).tasks) {
    if (task.role != Task::Role::open) interpreter.execute(task.action);
  }
  return interpreter.contents(name);
}

// A chain of 3 x 3 convolutions on 32 x 32 pixels of 16 channels.
std::string chain_of_convolutions() {
  const auto image = [](const std::string& name, const std::string& role) {
    return tensor(name, "1, 32, 32, 16", "auto", "i8", R"("role": ")" + role + '"');
  };
  return trace(image("x", "input") + image("t", "temporary") + image("u", "temporary") +
                   image("y", "output") +
                   tensor("w", "16, 3, 3, 16", "auto", "i8", R"("role": "weights")"),
               R"({"op": "conv", "input": "x", "weights": "w", "pad": 1, "to": "t"},
                  {"op": "conv", "name": "middle", "input": "t", "weights": "w", "pad": 1, "to": "u"},
                  {"op": "conv", "input": "u", "weights": "w", "pad": 1, "to": "y"})");
}

TEST_CASE("shards: parts share the remainder, and stay boxes of some reshapes only") {
  CHECK(even_starts(10, 4, 1) == std::vector<std::uint64_t>{0, 3, 6, 8});
  CHECK(even_starts(1025, 2, 128) == std::vector<std::uint64_t>{0, 640});
  const Cuts columns{{0}, {0, 128}};
  CHECK(reshaped_cuts({8, 256}, columns, {1, 8, 4, 64}) == Cuts{{0}, {0}, {0, 2}, {0}});
  CHECK_FALSE(reshaped_cuts({8, 256}, columns, {2048}));
  CHECK_FALSE(reshaped_cuts({8, 256}, {{0}, {0, 96}}, {8, 4, 64}));
  CHECK(reshaped_cuts({8, 256}, {{0, 4}, {0}}, {2048}) == Cuts{{0, 1024}});
}

TEST_CASE(
    "shards: a declared tensor has one block in each L1, which that core's DMA engine fills") {
  const Compiled compiled({trace(tensor("a", "64, 64", "dram") + sharded("s", "64, 64", "[2, 2]"),
                                 R"({"op": "copy", "from": "a", "to": "s"})")});
  const std::vector<Task> copies = copies_in(compiled);
  REQUIRE(copies.size() == 4);
  for (std::size_t core = 0; core < 4; ++core) {
    const Action& copy = copies[core].action;
    CHECK(copies[core].unit.index == core);
    CHECK(copy.output.memory() == compiled.memories.l1_of(core));
    CHECK(copy.output.shape() == Shape{32, 32});
    CHECK(compiled.offset_of(copy.inputs[0]) == core / 2 * 32 * 64 + core % 2 * 32);
  }
}

TEST_CASE("shards: operations on declared shards compute what they do on plain tensors") {
  const std::string ops = R"({"op": "copy", "from": "a", "to": "s"},
      {"op": "matmul", "a": "s", "b": "b", "to": "p"},
      {"op": "relu", "inputs": "p[1:23:3, :]", "to": "q"},
      {"op": "copy", "from": "q", "to": "out", "permute": [1, 0]})";
  const std::string plain = tensor("a", "6, 4, 20", "dram") + tensor("b", "20, 12", "dram") +
                            tensor("out", "3, 4, 8", "dram");
  const auto expected =
      result_named("out", {trace(plain + tensor("s", "24, 20", "l2") + tensor("p", "24, 12", "l2") +
                                     tensor("q", "8, 12", "l2"),
                                 ops)});
  for (const char* multicast : {"fabric.multicast=false", "fabric.multicast=true"}) {
    const bool agrees =
        expected == result_named("out", {trace(plain + sharded("s", "24, 20", "[2, 2]") +
                                                   sharded("p", "24, 12", "[1, [0, 5, 7]]") +
                                                   sharded("q", "8, 12", "[4, 1]"),
                                               ops),
                                         {reaching, multicast}});
    CHECK(agrees);
  }
}

TEST_CASE("shards: what is not modelled is refused by name") {
  const auto compile = [](const std::string& tensors, const std::string& op) {
    return Compiled({trace(tensor("a", "8, 8", "dram") + tensors, op)});
  };
  const std::string blocks = sharded("s", "8, 8", "[2, 2]");
  const std::string fill = R"({"op": "copy", "from": "a", "to": "s"})";
  CHECK_THROWS_WITH(compile(sharded("s", "8, 8", "[4, 2]"), fill),
                    Catch::Contains("8 shards need as many cores"));
  CHECK_THROWS_WITH(compile(sharded("s", "8, 8", "[4]"), fill),
                    Catch::Contains("for each dimension"));
  CHECK_THROWS_WITH(compile(sharded("s", "8, 8", "[1, [0, 4, 2]]"), fill),
                    Catch::Contains("rising starts"));
  CHECK_THROWS_WITH(compile(tensor("s", "8, 8", "l2", "i8", R"("shard": [2, 1])"), fill),
                    Catch::Contains("shards lie in the cores' L1s"));
  CHECK_THROWS_WITH(compile(blocks, R"({"op": "read", "tensor": "s"})"),
                    Catch::Contains("a read on a sharded tensor is not modelled"));
  CHECK_THROWS_WITH(compile(blocks + R"("f": {"shape": [64], "reshapes": "s"},)",
                            R"({"op": "relu", "inputs": "f", "to": "f"})"),
                    Catch::Contains("each shard must be a box"));
  CHECK_THROWS_WITH(compile(blocks, R"({"op": "softmax", "inputs": "s", "to": "a"})"),
                    Catch::Contains("set cores.reaches_other_l1"));
}

TEST_CASE("shards: one descriptor collects equal shards") {
  const std::string gather =
      trace(sharded("s", "4, 256", "[4, 1]") + tensor("all", "4, 256", "l1:0"),
            R"({"op": "copy", "from": "s", "to": "all"})");
  const std::vector<Result> results = run_all({{gather, {reaching, "dma.startup=100cycles"}},
                                               {gather, {reaching, "dma.startup=600cycles"}}});
  CHECK(results[1].time - results[0].time == 500_ns);
}

TEST_CASE("shards: activations stay in the L1s, and only their halos cross the fabric") {
  const std::vector<std::string> machine{reaching,
                                         "l2=null",
                                         "dma.startup=4cycles",
                                         "fabric.width=32B",
                                         "cores.engines.matrix.rows=16",
                                         "cores.engines.matrix.columns=16"};
  std::vector<std::string> unsharded = machine;
  unsharded.emplace_back("compile.activations_in=[]");
  const std::vector<Result> results =
      run_all({{.workload = chain_of_convolutions(), .settings = machine, .verify = true},
               {chain_of_convolutions(), unsharded}});
  constexpr Bytes image = 16_KiB;
  CHECK(memory(results[0], "dram").traffic.writes.bytes == image * 2);
  CHECK(memory(results[1], "dram").traffic.writes.bytes == image * 4);

  // Four shards have three borders, across each of which at most one row or column goes each way.
  const Compiled compiled({chain_of_convolutions(), machine});
  Bytes crossing;
  bool is_in_middle = false;
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::open) is_in_middle = task.origin.name == "middle";
    const Action& copy = task.action;
    if (is_in_middle && copy.is(ops::copy) && copy.inputs[0].is_in_l1() &&
        copy.inputs[0].memory() != copy.output.memory())
      crossing += copy.moved_bytes();
  }
  CHECK(crossing > 0_B);
  CHECK(crossing * 4 <= image);
}

TEST_CASE("shards: a much weaker core holds its shards, but computes none") {
  const Compiled compiled({chain_of_convolutions(),
                           {reaching, "cores.overrides.3.engines.matrix.rows=1",
                            "cores.overrides.3.engines.matrix.columns=1"}});
  std::set<std::size_t> computing;
  for (const Task& task : compiled.tasks) {
    if (task.role == Task::Role::part && task.action.is_product())
      computing.insert(task.unit.index);
  }
  CHECK_FALSE(computing.empty());
  CHECK_FALSE(computing.contains(3));
}

TEST_CASE("shards: weights that fit are read from DRAM once, without an L2") {
  const std::string layer =
      trace(tensor("x", "1, 512", "auto", "i8", R"("role": "input")") +
                tensor("w", "512, 512", "auto", "i8", R"("role": "weights")") +
                tensor("y", "1, 512", "auto", "i8", R"("role": "output")"),
            R"({"op": "matmul", "a": "x", "b": "w", "to": "y"})");
  const std::vector<Result> results = run_all(
      {{layer, {reaching, "l2=null"}, {"iterations=4"}}, {layer, {"l2=null"}, {"iterations=4"}}});
  CHECK(memory(results[0], "dram").traffic.reads.bytes < 256_KiB + 16_KiB);
  CHECK(memory(results[1], "dram").traffic.reads.bytes > 256_KiB * 4);
}

TEST_CASE("multicast: a tile that several cores need is read once") {
  const std::string product =
      trace(tensor("a", "512, 256", "dram") + tensor("b", "256, 512", "dram") +
                tensor("c", "512, 512", "dram"),
            R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
  std::vector<std::string> settings{"l2=null", "compile.tile.m=256", "compile.tile.n=256",
                                    "compile.tile.k=128"};
  const Experiment alone{product, settings};
  settings.emplace_back("fabric.multicast=true");
  const std::vector<Result> results =
      run_all({alone, {.workload = product, .settings = settings, .verify = true}});
  // The four cores stand in a square, so two need each tile.
  CHECK(memory(results[0], "dram").traffic.reads.bytes == 512_KiB);
  CHECK(memory(results[1], "dram").traffic.reads.bytes == 256_KiB);
}

}  // namespace
}  // namespace millrace::test
