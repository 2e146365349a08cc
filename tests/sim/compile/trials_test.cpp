#include <nlohmann/json.hpp>
#include <set>

#include "sim/compile/trials/trial_guide.hpp"
#include "tests/sim/compile/compiled.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::string product_of(std::uint64_t m, std::uint64_t k, std::uint64_t n) {
  const auto matrix = [](const char* name, std::uint64_t rows, std::uint64_t columns) {
    return tensor(name, fmt::format("{}, {}", rows, columns), "dram");
  };
  return trace(matrix("a", m, k) + matrix("b", k, n) + matrix("c", m, n),
               R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
}

PlanOutline outline_with(std::uint64_t side, double least_ns, double ns) {
  return {.tile = {.size = {side}}, .estimate = {.ns = ns, .least_ns = least_ns}};
}

TEST_CASE("trials: the guide leaves the plans that err alike, and those that cannot win") {
  const std::vector plans{outline_with(256, 100, 110), outline_with(255, 100, 111),
                          outline_with(4, 100, 114), outline_with(32, 130, 131)};
  TrialGuide guide(plans);
  REQUIRE(guide.next(1.5) == 0);
  guide.record(0, 150);
  REQUIRE(guide.next(1.5) == 2);
  guide.record(2, 101);
  CHECK(guide.best() == 2);
  CHECK_FALSE(guide.next(1.5));
}

TEST_CASE("trials: with more hope, a plan is tried although one like it was slow") {
  const std::vector plans{outline_with(256, 100, 110), outline_with(255, 100, 114),
                          outline_with(4, 131, 132)};
  TrialGuide guide(plans);
  guide.record(0, 130);
  // Beyond the floor of 97 the first took 33 for 13, and the second is estimated at 17. So it
  // should take 17 * (33 / 13)^0.94 = 41, give or take 21%, and must come below 31 to gain 1.5%.
  CHECK_FALSE(guide.next(1));
  REQUIRE(guide.next(2) == 1);
  guide.record(1, 125);
  // The third keeps its engines for longer than the second took.
  CHECK_FALSE(guide.next(10));
}

TEST_CASE("trials: the compiler takes the plan that its timer finds fastest") {
  const Experiment experiment{product_of(256, 256, 256)};
  const Config config = load_config(experiment.config, {"compile.trials=8"});
  const Topology topology(config);
  const std::unique_ptr<Workload> workload = open(experiment);
  Compiler compiler(config, topology, *workload);

  // Only the third plan is fast. The real tasks must be as many as it had.
  std::vector<std::size_t> sizes;
  compiler.time_plans([&](const std::function<std::deque<Task>()>& make, const Labels& /*labels*/) {
    sizes.push_back(make().size());
    return std::vector{sizes.size() == 3 ? 100_us : 200_us};
  });
  std::size_t tasks = 0;
  while (compiler.next()) ++tasks;
  REQUIRE(sizes.size() == 8);
  CHECK(tasks == sizes[2]);
  CHECK(tasks != sizes[0]);
}

TEST_CASE("trials: a timed plan is the same under every shortcut, and in its compiled trace") {
  const std::string source = write_scratch("timed.json", product_of(300, 200, 520));
  const std::string compiled = write_scratch("timed.jsonl", "");
  const auto time_ns = [](std::vector<std::string> words) -> double {
    words.insert(words.begin(), {"run", "--json", "-", "generic"});
    return nlohmann::json::parse(run_program(words).out).at("time_ns");
  };
  CHECK_THAT(run_program({"compile", "generic", source, "-o", compiled}).out,
             Catch::Contains("timed"));
  const double timed = time_ns({source});
  CHECK(time_ns({source, "--exact"}) == timed);
  CHECK(time_ns({source, "--verify"}) == timed);

  CHECK(time_ns({compiled}) == timed);
  CHECK(time_ns({source, "--set", "compile.trials=0"}) >= timed);
}

TEST_CASE("trials: no plan that may thrash a cache is judged by its first steps") {
  const std::string source = write_scratch("thrashing.json", product_of(4096, 4096, 4096));
  for (const char* latency : {"dram.controller.latency=49ns", "dram.controller.latency=50ns"}) {
    CHECK_THAT(run_program({"compile", "generic", source, "--set", "l2.mode=cache", "--set",
                            "compile.trials=24", "--set", latency})
                   .out,
               Catch::Contains("in waves") && Catch::Contains("timed"));
  }
}

double time_ns_of(const std::string& source, const std::vector<std::string>& settings) {
  std::vector<std::string> words{"run", "--json", "-", "generic", source};
  for (const std::string& setting : settings) words.insert(words.end(), {"--set", setting});
  return nlohmann::json::parse(run_program(words).out).at("time_ns");
}

TEST_CASE("trials: a product whose start is unlike the rest is not slower for them") {
  // Its first tiles wait for DRAM, and the others only for L2.
  const std::string source = write_scratch("staged.json", product_of(256, 1521, 8192));
  CHECK(time_ns_of(source, {"cores.l1.size=128KiB", "l2.size=32MiB", "compile.trials=24"}) <=
        time_ns_of(source, {"cores.l1.size=128KiB", "l2.size=32MiB", "compile.trials=0"}));
}

TEST_CASE("tiling: a roomy L2 does not make the cores wait for all of an operand") {
  const std::string source = write_scratch("roomy.json", product_of(512, 1024, 8192));
  // Two arrays need 512 * 1024 * 8192 / (2 * 128 * 128) cycles, and DRAM 33 us for all of b.
  constexpr double compute_ns = 131'072, all_of_b_ns = 32'768;
  CHECK(time_ns_of(source, {"cores.count=2", "l2.size=32MiB", "compile.trials=0"}) <
        compute_ns + all_of_b_ns);
}

TEST_CASE("tiling: a reduction whose sums wait in L1 has as few steps as fit") {
  const Compiled compiled({product_of(64, 4096, 128),
                           {"cores.count=1", "cores.l1.size=128KiB",
                            "cores.engines.matrix.dataflow=os", "compile.keep_sums=false",
                            "compile.staging=off", "compile.tile.m=64", "compile.tile.n=128"}});
  // The sums take 32 KiB and the result 8. Two sets of both operands take 384 B for each of the
  // depth, so 224 fit in steps of half a burst of 32 B, and 4096 / 224 rounds up to 19.
  CHECK(std::ranges::count_if(compiled.tasks, [](const Task& task) {
          return task.role == Task::Role::part && task.action.is_product();
        }) == 19);
}

TEST_CASE("tiling: the tiles of a ragged size share the remainder") {
  const Compiled compiled(
      {product_of(1025, 128, 128),
       {"compile.tile.n=128", "compile.tile.k=128", "compile.staging=off", "dram.channels=32"}});
  std::vector<std::uint64_t> rows_of_core(4);
  std::set<std::uint64_t> heights;
  for (const Task& task : compiled.tasks) {
    if (task.role != Task::Role::part || !task.action.is_product()) continue;
    heights.insert(task.action.output.shape()[0]);
    rows_of_core[task.unit.index] += task.action.output.shape()[0];
  }
  CHECK(*heights.rbegin() - *heights.begin() == 1);
  CHECK(std::ranges::max(rows_of_core) <= 260);
}

}  // namespace
}  // namespace millrace::test
