// Small inputs on which simulators of this kind are known to go wrong.

#include <algorithm>
#include <systemc>

#include "models/dram/dram_params.hpp"
#include "sim/io/files/catalog.hpp"
#include "sim/io/process/children.hpp"
#include "sim/machine/config.hpp"
#include "tests/models/dram/devices.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// On `generic`, each way: a cycle for the request or for 64 B, and the latency.
constexpr Time fabric_crossing = 1_ns + 8_ns;

TEST_CASE("sanity: less than a byte a cycle still gets a copy through") {
  const Result result = run_one({trace(tensor("a", "16000", "host") + tensor("b", "16000", "dram"),
                                       R"({"op": "copy", "from": "a", "to": "b"})"),
                                 {"host.bandwidth=800MB/s"}});
  // 16,000 B at 0.8 B a cycle. The start-up, the host's latency and the last packet add under
  // 1,000.
  CHECK(result.cycles >= Cycles{20'000});
  CHECK(result.cycles < Cycles{21'000});
}

TEST_CASE("sanity: ten reads of distinct lines are issued, completed and read from DRAM") {
  const std::string reads =
      trace(tensor("t", "640", "dram"), R"({"op": "read", "tensor": "t", "size": 64})");
  for (const Result& result : run_all({{reads}, {reads, {"l2.mode=cache", "l2.line=64B"}}})) {
    CHECK(requester(result, "core0.accesses").traffic.reads.issued == 10);
    CHECK(requester(result, "core0.accesses").traffic.reads.completed == 10);
    CHECK(memory(result, "dram").traffic.reads.completed == 10);
  }
}

TEST_CASE("sanity: the latencies of an idle read and write add up from DRAM to the core") {
  const Result result = run_one({trace(tensor("t", "2, 256", "dram"), R"(
      {"op": "read", "tensor": "t[0]", "size": 32, "count": 1}, {"op": "barrier"},
      {"op": "write", "tensor": "t[1]", "size": 32, "count": 1})")});
  // In two channels of HBM2: seen after a cycle, the activate's second cycle, RCD, CL or CWL, a
  // burst.
  const Time read = 1_ns * (1 + 1 + 14 + 14 + 2);
  const Time write = 1_ns * (1 + 1 + 12 + 5 + 2);
  CHECK(memory(result, "dram").traffic.reads.max == read);
  CHECK(memory(result, "dram").traffic.writes.max == write);
  CHECK(requester(result, "core0.accesses").traffic.reads.max == read + fabric_crossing * 2);
  CHECK(requester(result, "core0.accesses").traffic.writes.max == write + fabric_crossing * 2);
  CHECK(result.time == read + write + fabric_crossing * 4);
}

TEST_CASE("sanity: 50 ns more of CL make each row of a serial gather 50 ns later") {
  const std::string gather =
      trace(tensor("table", "100000, 32", "dram") + tensor("rows", "100, 32", "l1:0") +
                tensor("ids", "100", "l1:0", "i32", R"("values": {"uniform": true, "seed": 1})"),
            R"({"op": "gather", "table": "table", "indices": "ids", "to": "rows"})");
  const auto with = [&](const std::string& cl) {
    return Experiment{gather, {"dma.outstanding=1", "dram.controller.refresh=off", cl}};
  };
  const std::vector<Result> results =
      run_all({with("dram.timing.CL=14"), with("dram.timing.CL=64")});
  CHECK(results[1].time - results[0].time == 50_ns * 100);
}

// The kernel's steps stand for the simulator's own time, which no test can measure reliably.
TEST_CASE("sanity: operations that wait cost the same steps however long they wait") {
  const std::string blocked = scratch_json(
      trace(tensor("a", "64", "host") + tensor("b", "64", "dram") + tensor("c", "2000, 64", "l2"),
            R"({"op": "copy", "from": "a", "to": "b"},
               {"op": "repeat", "count": 2000, "index": "i", "ops": [{"op": "copy", "from": "b", "to": "c[$i]"}]})"));
  const std::vector<ChildOutcome> steps = run_in_children(2, [&](std::size_t is_slow) {
    run_one(
        {blocked,
         {is_slow != 0 ? "host.latency=1ms" : "host.latency=10us", "dram.controller.refresh=off"}});
    return std::to_string(sc_core::sc_delta_count());
  });
  REQUIRE((steps[0].succeeded && steps[1].succeeded));
  CHECK(std::stoull(steps[0].output) > 2000);
  CHECK(steps[1].output == steps[0].output);
}

TEST_CASE("sanity: every preset and every device starts and moves its bytes") {
  const std::string load = trace(tensor("a", "4096", "dram") + tensor("b", "4096", "l1:0"),
                                 R"({"op": "copy", "from": "a", "to": "b"})");
  std::vector<Experiment> experiments;
  for (const std::string& preset : config_catalog.names()) {
    experiments.push_back({.workload = load, .config = preset, .verify = true});
  }
  for (const std::string& device : device_catalog.names()) {
    experiments.push_back(
        {.workload = load, .settings = {"dram.device=" + device}, .verify = true});
  }
  for (const Result& result : run_all(experiments)) CHECK(result.verified == 4_KiB);
  // The tests of the DRAM model compare these with their sources.
  CHECK(std::ranges::is_permutation(device_catalog.names(), shipped_devices));
}

TEST_CASE("sanity: the presets of real chips have the peaks of their sources") {
  const auto tera_ops = [](const Config& config) {
    const EngineModel& engine = *config.cores[0].engines[0].model;
    return 2 * static_cast<double>(config.cores.size() * engine.peak_macs_per_cycle()) /
           engine.clock.period_ps();
  };
  const Config metis = load_config("metis");
  CHECK(tera_ops(metis) == Approx(209.6).epsilon(0.001));
  CHECK(metis.dram->capacity() == 16_GiB);

  // Of 4-bit operands. The maker's 1,024 counts in powers of two.
  const Config rngd = load_config("rngd");
  CHECK(tera_ops(rngd) == Approx(1024 * 1.024));
  CHECK(rngd.dram->capacity() == 48_GiB);
  CHECK(rngd.dram->peak_gb_s() == Approx(32 * 48).epsilon(0.001));

  const Config wormhole = load_config("wormhole");
  CHECK(tera_ops(wormhole) == Approx(64 * 4.096));
  CHECK(wormhole.dram->capacity() == 12_GiB);
  CHECK(wormhole.dram->peak_gb_s() == Approx(288).epsilon(0.001));

  const Config tpu = load_config("tpuv3");
  CHECK(tera_ops(tpu) == Approx(2 * 2 * 128 * 128 * 940e-6));
  CHECK(tpu.dram->peak_gb_s() == Approx(16 * 32 * 0.94).epsilon(0.001));

  // The preset's arrays have a fitted clock, below that of the published peak.
  const Config tpuv6e = load_config("tpuv6e", {"cores.engines.matrix.clock=null"});
  // That peak is in bf16, which has half the rate of i8.
  CHECK(tera_ops(tpuv6e) == Approx(2 * 918).epsilon(0.001));
  CHECK(tpuv6e.dram->capacity() == 32_GiB);
  CHECK(tpuv6e.dram->peak_gb_s() == Approx(1640).epsilon(0.002));
}

TEST_CASE("sanity: a timing that contains a changed one follows it, unless it is given") {
  // HBM2 has RCD 14 and 12, RAS 34, RP 14 and RC 48.
  const DramTimingParams slow =
      load_config("generic", {R"(dram.timing={"RCD_RD": 70, "RCD_WR": 60, "RP": 20})"})
          .dram->timing;
  CHECK(slow.ras == 60_cycles);
  CHECK(slow.rp_ab == 20_cycles);
  CHECK(slow.rc == 60_cycles);
  CHECK(load_config("generic", {"dram.timing.RAS=20"}).dram->timing.rc == 48_cycles);
  CHECK_THROWS_WITH(load_config("generic", {"dram.timing.RAS=50", "dram.timing.RC=48"}),
                    Catch::Contains("dram.timing.RC: 48 is impossible; it must be at least RAS"));
}

TEST_CASE("sanity: a step in place waits for its product, which waits for a load") {
  const Result result = run_one(
      {.workload = trace(tensor("a", "64, 8", "dram") + tensor("b", "8, 16", "l2") +
                             tensor("y", "64, 16", "l2") + tensor("z", "64, 16", "l2"),
                         R"({"op": "matmul", "a": "a", "b": "b", "to": "y", "then": "relu"},
                            {"op": "copy", "from": "y", "to": "z"})"),
       .settings = {"cores.engines.matrix=null", R"(compile.untiled=["matmul"])",
                    R"(cores.engines.vector={"mac_rate": 1, "ports": {"memories": ["l2"]}})"},
       .verify = true});
  CHECK(result.verified == bytes_moved(result));
}

TEST_CASE("sanity: blank lines anywhere in a config pass") {
  const std::string spaced =
      "\n \t\n{\n\n\"extends\": \"generic\",\n\n\"cores\": {\"count\": 3}\n\n}\n\n";
  CHECK(load_config(scratch_json(spaced)).cores.size() == 3);
}

}  // namespace
}  // namespace millrace::test
