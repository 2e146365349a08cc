#include <fmt/format.h>

#include "sim/compile/lower/load_tasks.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// A stage of 64 x 64 in f16, tiles of 16, lines of 16 B, and 4 planes of 32 lanes: 512 lines.
std::vector<LoadTask> job(LoadPattern pattern) {
  return load_tasks(64, 64, DataType::f16, pattern, LoaderChoices{});
}

TEST_CASE("loader: each pattern cuts a stage into its own tasks") {
  CHECK(job(LoadPattern::strided) ==
        std::vector<LoadTask>{
            {{0, 16, 0, 64}}, {{16, 16, 0, 64}}, {{32, 16, 0, 64}}, {{48, 16, 0, 64}}});
  CHECK(job(LoadPattern::cyclic).at(0) ==
        LoadTask{{0, 16, 0, 16}, {0, 16, 16, 16}, {0, 16, 32, 16}, {0, 16, 48, 16}});
  CHECK(job(LoadPattern::tilewise).at(0) ==
        LoadTask{{0, 16, 0, 16}, {16, 16, 0, 16}, {32, 16, 0, 16}, {48, 16, 0, 16}});
  // With two rows of tiles for a plane, tilewise goes along the first, and ordered down the column.
  CHECK(load_tasks(128, 64, DataType::f16, LoadPattern::tilewise, {}).at(1).at(0) ==
        StageBox{0, 16, 16, 16});
  CHECK(load_tasks(128, 64, DataType::f16, LoadPattern::ordered, {}).at(1).at(0) ==
        StageBox{16, 16, 0, 16});
}

// The kinds of the first stage's steps: products, and tasks of `a` and `b`, one copy each.
std::string first_stage(const std::string& schedule, const std::string& tile,
                        const std::string& planes) {
  const Compiled compiled({"staged-matmul",
                           {},
                           {"m=64", "n=64", "k=128", "side=64", "interleave=true",
                            "schedule=" + schedule, "tile=" + tile, "planes=" + planes}});
  std::string steps;
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part) continue;
    steps += task.action.is(ops::pause) ? '|'
             : task.action.is_compute() ? 'p'
                                        : task.action.inputs[0].tensor().name[0];
  }
  const std::size_t begin = steps.find('|') + 1;
  return steps.substr(begin, steps.find('|', begin) - begin);
}

TEST_CASE("loader: interleaved tasks follow the last products of a stage") {
  // Eight products, and two tasks for each operand.
  CHECK(first_stage("multi", "32", "8") == "pppppapapbpb");
  CHECK(first_stage("ordered", "32", "8") == "pppppapapbpb");
  // With four each, those of `a` would begin before the last step along K.
  CHECK(first_stage("multi", "32", "4") == "papapapapbpbpbpb");
  CHECK(first_stage("ordered", "32", "4") == "pppppbpbpbpbaaaa");
  CHECK(first_stage("multi", "64", "8") == "paabb");
}

// Memory is ideal, and its clock so fast that only start-ups count: a stage's two descriptors take
// `load_ns`. A stage of 32^3 on a 32 x 32 array is one fold of 32 cycles, at 1 MHz / `slowness`.
Experiment kernel(const std::string& schedule, int stages, int depth, int load_us) {
  return {
      trace(tensor("a", fmt::format("32, {}", 32 * depth), "l2") +
                tensor("b", fmt::format("{}, 32", 32 * depth), "l2") + tensor("c", "32, 32", "l2"),
            R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})"),
      {"cores.clock=1000GHz", "cores.engines.matrix.clock=1MHz", "cores.engines.matrix.rows=32",
       "cores.engines.matrix.columns=32", fmt::format("dma.startup={}ns", 500 * load_us - 50),
       "compile.loader.schedule=" + schedule, fmt::format("compile.buffers={}", stages),
       "compile.loader.tile=8", "compile.loader.barrier=5us"}};
}

TEST_CASE("loader: the schedules take the times of their formulas") {
  constexpr int compute = 32;
  constexpr int barrier = 5;
  constexpr int drain = 2 * 32 + 32 - 2;  // once, after the last stage
  std::vector<Experiment> experiments;
  std::vector<int> expected;
  for (const int load : {10, 50}) {
    const int store = load / 2;
    for (const int n : {4, 5}) {
      experiments.push_back(kernel("single", 1, n, load));
      expected.push_back(n * (load + compute + 2 * barrier) + drain + store);
    }
    for (const int n : {4, 6}) {
      experiments.push_back(kernel("multi", 2, n, load));
      expected.push_back(load + (n - 1) * std::max(load, compute) + compute + n * barrier + drain +
                         store);
    }
    // The load of `a` waits for the product, and that of `b` hides behind it.
    experiments.push_back(kernel("ordered", 2, 4, load));
    expected.push_back(load + 3 * (compute + load / 2) + compute + 4 * barrier + drain + store);
  }
  // An odd number of stages pays for one more.
  experiments.push_back(kernel("multi", 2, 5, 10));
  expected.push_back(10 + 6 * compute + 6 * barrier + drain + 5);

  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < results.size(); ++i) {
    INFO(i);
    CHECK(to_ns(results[i].time) / 1000 == Approx(expected[i]).margin(0.2));
  }
  CHECK(results.back().macs == 5UL * 32 * 32 * 32);
  CHECK(memory(results.back(), "l2").traffic.reads.bytes == 2_KiB * 5);
}

TEST_CASE("loader: a core converts as it copies, with its loads and stores in turn") {
  const auto copy = [](const std::string& more) {
    return Experiment{trace(tensor("x", "256", "l1:0", "i4") + tensor("y", "256", "l1:0", "f16"),
                            R"({"op": "copy", "from": "x", "to": "y")" + more + "}")};
  };
  const Result result = run_one(copy(R"(, "via": "core:0", "size": 32, "in_flight": 1)"));
  CHECK(memory(result, "l1").traffic.reads.bytes == 128_B);
  CHECK(memory(result, "l1").traffic.writes.bytes == 512_B);
  // Four loads and four stores, each a cycle on the banks and two of latency.
  CHECK(result.time == 24_ns);
  CHECK_THROWS_WITH(Compiled(copy("")), Contains("a DMA engine does not convert"));
  CHECK_THROWS_WITH(Compiled(copy(R"(, "via": "core:x")")), Contains("expected core:N"));
  CHECK_THROWS_WITH(Compiled({"staged-matmul", {}, {"convert=true", "by=dma"}}),
                    Contains("set loader.by to core"));
  CHECK_THROWS_WITH(Compiled({"staged-matmul", {}, {"side=512"}}),
                    Contains("its stages of m=512 n=512 k=512 need"));
}

}  // namespace
}  // namespace millrace::test
