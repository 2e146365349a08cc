#include <algorithm>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/random_traces.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

const std::vector<std::string> open_machine{R"(host.reaches=["dram", "l2", "l1"])",
                                            "cores.reaches_other_l1=true",
                                            "cores.count=2",
                                            "cores.l1.size=16KiB",
                                            "dma.packet=64B",
                                            "dma.startup=3cycles",
                                            "host.latency=30ns"};

std::vector<std::string> with_depth_one(std::vector<std::string> settings) {
  for (const char* key :
       {"fabric.queue", "l2.queue", "cores.l1.queue", "host.queue", "pcie.tags", "cores.queue",
        "dram.controller.read_queue", "dram.controller.write_queue"}) {
    settings.push_back(std::string(key) + "=1");
  }
  return settings;
}

// run_all() puts a checker on every socket, and requires them all to stay silent.
TEST_CASE("protocol: depth-1 queues and random delays on every socket lose no byte") {
  std::vector<Experiment> experiments;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Random random(seed);
    const RandomCompute compute(random);
    for (const std::string& workload :
         {random_moves(random, 60), trace(compute.tensors, compute.op)}) {
      experiments.push_back(
          {.workload = workload,
           .settings = seed % 4 == 0 ? open_machine : with_depth_one(open_machine),
           .verify = true,
           .jitter_seed = seed});
    }
  }
  for (const Result& result : run_all(experiments)) {
    CHECK(result.verified == bytes_moved(result));
  }
}

TEST_CASE("verify: real bytes arrive and change no timing") {
  std::vector<Experiment> experiments{{.workload = "dlrm", .params = {"batch=16"}},
                                      {.workload = "dlrm",
                                       .settings = {"cores.l1.size=16KiB"},
                                       .params = {"batch=4", "pool=100", "dtype=f32"}},
                                      {.workload = "tensor-loads", .params = {"side=24"}}};
  Random random(9);
  for (int i = 0; i < 6; ++i) experiments.push_back({random_moves(random, 200), open_machine});
  const std::size_t count = experiments.size();
  for (std::size_t i = 0; i < count; ++i) {
    // A verified run is never fast-forwarded.
    experiments[i].settings.emplace_back("simulation.exact=true");
    Experiment verified = experiments[i];
    verified.verify = true;
    experiments.push_back(verified);
  }

  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < count; ++i) {
    CHECK(results[count + i].verified > 0_B);
    CHECK(std::ranges::equal(results[i].ops, results[count + i].ops, {}, &OperationResult::end,
                             &OperationResult::end));
  }
}

}  // namespace
}  // namespace millrace::test
