#include <fmt/core.h>

#include "models/host/host_causes.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {

// The mechanisms that a GPU needs, each on a small machine.
namespace {

const std::string tensor_cores = R"(cores.engines.matrix={"kind": "tensor_core"})";

TEST_CASE(
    "dispatch: each kernel pays it after those that it waits for, and side by side with others") {
  const std::string tensors = tensor("a", "65536", "l2") + tensor("b", "65536", "l2") +
                              tensor("c", "65536", "l2") + tensor("d", "65536", "l2");
  const std::string kernels = trace(tensors, R"(
      {"op": "relu", "name": "first", "inputs": ["a"], "to": "b"},
      {"op": "copy", "name": "beside", "from": "a", "to": "d"},
      {"op": "relu", "name": "second", "inputs": ["b"], "to": "c"})");
  const auto results = run_all({{kernels}, {kernels, {"host.dispatch=10us"}}});
  const Result& result = results[1];
  CHECK(op(result, "first").start == Time{});
  CHECK(op(result, "beside").start == Time{});
  CHECK(op(result, "beside").end < 11_us);
  CHECK(op(result, "second").start == op(result, "first").end);
  CHECK(result.time.real() == Approx((results[0].time + 20_us).real()).margin((20_ns).real()));
  CHECK(result.critical_path[cause::host_launch] == 20_us);
}

TEST_CASE("load cache: a chase that fits it takes the latency of L1, and a larger one never hits") {
  const auto chase = [](int bytes) {
    const std::string pass =
        R"({"op": "read", "tensor": "x", "pattern": "dependent", "size": "128 B", "seed": 0, )";
    return Experiment{
        trace(tensor("x", std::to_string(bytes), "l2"),
              pass + R"("name": "warm"},)" + pass + R"("name": "timed", "after": ["warm"]})"),
        {"cores.load_cache=8KiB"}};
  };
  const auto results = run_all({chase(8192), chase(16384)});
  // A cycle in the banks, and two of latency.
  CHECK(op(results[0], "timed").accesses->reads.latency.percentile(99) == 3_ns);
  CHECK(memory(results[0], "l2").traffic.reads.bytes == 8_KiB);
  CHECK(memory(results[1], "l2").traffic.reads.bytes == 32_KiB);
}

TEST_CASE(
    "packet rows: a packet gathers rows from a cache and scatters them, with the right bytes") {
  const std::string slices = trace(
      tensor("a", "100, 1000", "dram") + tensor("b", "100, 96", "l1:0") +
          tensor("c", "100, 512", "dram"),
      R"({"op": "copy", "from": "a[:, 8:104]", "to": "b"}, {"op": "copy", "from": "b", "to": "c[:, 32:128]"})");
  const std::vector<std::string> cache{"l2.mode=cache", "dma.packet_rows=32", "l2.sectors=4",
                                       "l2.partitions=2"};
  const auto results =
      run_all({{.workload = slices, .settings = cache, .verify = true, .jitter_seed = 1},
               {slices, {"dma.packet_rows=32"}}});
  const TrafficResult& gathered = memory(results[0], "l2").traffic;
  CHECK(gathered.reads.completed == 4);
  CHECK(gathered.writes.completed == 4);
  CHECK(gathered.reads.bytes == 9600_B);
  CHECK(results[0].cache->dirty_lines == 100);
  // DRAM takes no such packets.
  CHECK(memory(results[1], "dram").traffic.reads.completed == 100);
}

TEST_CASE("registers: a tensor there costs L1 nothing, and needs tensor cores with room") {
  const auto product = [](const std::string& more, int rows = 64) {
    return trace(
        tensor("a", fmt::format("{}, 64", rows), "l1:0", "f16") +
            tensor("b", "64, 64", "l1:0", "f16") +
            tensor("y", fmt::format("{}, 64", rows), "l1:0", "f32", more),
        R"({"op": "matmul", "a": "a", "b": "b", "to": "y"}, {"op": "exp", "inputs": ["y"], "to": "y"})");
  };
  const std::string held = R"("registers": true)";
  const auto results = run_all({{product(""), {tensor_cores}}, {product(held), {tensor_cores}}});
  const TrafficResult& plain = memory(results[0], "l1").traffic;
  const TrafficResult& spared = memory(results[1], "l1").traffic;
  CHECK(plain.writes.bytes == 32_KiB);
  CHECK(spared.writes.bytes == 0_B);
  CHECK(plain.reads.bytes - spared.reads.bytes == 16_KiB);
}

TEST_CASE("registers: a tensor that does not fit them is refused") {
  const std::string held = trace(tensor("y", "64, 64", "l1:0", "f32", R"("registers": true)"),
                                 R"({"op": "exp", "inputs": ["y"], "to": "y"})");
  CHECK_THROWS_WITH(run_one({held}), Catch::Contains("'y' takes 16 KiB of registers"));
}

TEST_CASE("registers: attention on tensor cores writes only its loads and its result to L1") {
  std::string tensors;
  for (const char* name : {"q", "k", "v", "y"})
    tensors += tensor(name, "1, 1, 256, 64", "dram", "f16");
  const Result result = run_one(
      {.workload =
           trace(tensors, R"({"op": "attention", "q": "q", "k": "k", "v": "v", "to": "y"})"),
       .settings = {tensor_cores, "cores.count=1", "compile.tile.m=256", "compile.tile.n=32"},
       .verify = true});
  CHECK(memory(result, "l1").traffic.writes.bytes == 32_KiB * 4);
}

TEST_CASE("moves: without engines of the system, the cores share a long copy") {
  const Result result =
      run_one({.workload = trace(tensor("a", "1048576", "l2") + tensor("b", "1048576", "l2"),
                                 R"({"op": "copy", "from": "a", "to": "b"})"),
               .settings = {"dma.system.count=0"},
               .verify = true});
  for (const char* dma : {"core0.dma", "core3.dma"})
    CHECK(requester(result, dma).traffic.writes.bytes == 256_KiB);
}

TEST_CASE("engines: a long latency of L1 is hidden, but for the first access") {
  const std::string tile =
      trace(tensor("a", "128, 2048", "l1:0") + tensor("b", "2048, 128", "l1:0") +
                tensor("y", "128, 128", "l1:0"),
            R"({"op": "matmul", "a": "a", "b": "b", "to": "y"})");
  const auto results = run_all(
      {{tile, {"cores.l1.banks=5"}}, {tile, {"cores.l1.banks=5", "cores.l1.latency=60cycles"}}});
  CHECK(results[1].time.real() == Approx(results[0].time.real()).epsilon(0.05));
}

}  // namespace
}  // namespace millrace::test
