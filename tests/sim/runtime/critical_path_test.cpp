#include <nlohmann/json.hpp>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/sim/support/starved.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::optional<SocPart> bottleneck(const OperationResult& row) {
  return bottleneck_of(row.path.by_part(row.duration()));
}

void check_blame(const std::vector<Starved>& cases) {
  std::vector<Experiment> experiments;
  for (const Starved& each : cases) experiments.push_back({each.workload, each.settings});
  const std::vector<Result> results = run_all(experiments);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const CauseInfo& cause = info(cases[i].cause);
    INFO("case " << i << ": " << info(cause.part).name << "." << cause.name);
    const CriticalPath& path = results[i].critical_path;
    CHECK(path.bottleneck() == cause.part);
    CHECK(info(path.main_cause(cause.part)).name == cause.name);
    CHECK(path[cause.part].real() > 0.6 * results[i].time.real());
  }
}

TEST_CASE("critical path: a machine starved in one part is blamed on it") {
  check_blame(starved_machines());
}

TEST_CASE("critical path: back-pressure is charged to its cause") {
  std::string tensors;
  std::string loads;
  std::string stores;
  for (const char core : {'0', '1', '2', '3'}) {
    const std::string far = std::string("far") + core;
    const std::string near = std::string("near") + core;
    tensors += tensor(far, "262144", "l2") + tensor(near, "262144", std::string("l1:") + core);
    loads += copy(far, near);
    stores += copy(near, far);
  }
  // Half the fabric's rate is enough to fill every queue between L2 and the engines.
  const std::vector<std::string> slow_l2{"l2.banks=4", "l2.ports=1", "l2.queue=4"};
  const std::vector<std::string> slow_fabric{"fabric.width=128B", "l2.ports=1", "fabric.queue=2"};
  check_blame({
      {cause::l2_bandwidth, trace(tensors, loads), slow_l2},
      {cause::l2_bandwidth, trace(tensors, stores), slow_l2},
      {cause::fabric_bandwidth, trace(tensors, loads), slow_fabric},
      {cause::fabric_bandwidth, trace(tensors, stores), slow_fabric},
      // The link runs out of tags, or of credits, only because the host is slow.
      {cause::host_latency, one_copy("host", "dram"), {"host.latency=50us", "pcie.tags=16"}},
      {cause::host_bandwidth,
       one_copy("dram", "host"),
       {"host.bandwidth=1GB/s", "host.queue=16", "pcie.credits.posted_headers=8"}},
      // And the cache runs out of room only because DRAM is.
      {cause::dram_bandwidth,
       one_copy("dram", "l1:0"),
       {"l2.mode=cache", "dram.channels=1", "l2.miss_registers=128"}},
      {cause::dram_bandwidth,
       one_copy("l1:0", "dram"),
       {"l2.mode=cache", "dram.channels=1", "l2.size=32KiB", "l2.write_buffers=128"}},
  });
}

TEST_CASE("critical path: one level deeper") {
  const auto reads = [](const std::string& in, const std::string& how) {
    return trace(tensor("a", in == "dram" ? "268435456" : "1048576", in),
                 R"({"op": "read", "tensor": "a", "count": 4000, )" + how + "}");
  };
  const std::string narrow = trace(
      tensor("a", "4096, 8", "l1:0") + tensor("b", "8, 8", "l1:0") + tensor("c", "4096, 8", "l1:0"),
      R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
  check_blame({
      {cause::array_under_use, narrow},
      {cause::l2_bank_conflicts,
       reads("l2", R"("stride": "1 KiB", "size": "64 B", "in_flight": 64)"),
       {"l2.clock=200MHz", "l2.latency=1cycles"}},
      // Each access is another row of one bank.
      {cause::dram_row_conflicts, reads("dram", R"("stride": "256 KiB", "size": "32 B")")},
      {cause::dram_refresh, one_copy("dram", "l1:0"), {"dram.channels=1", "dram.timing.RFC=3000"}},
      {cause::dram_latency, reads("dram", R"("pattern": "dependent")")},
      {cause::pacing, reads("dram", R"("rate": "1 GB/s")")},
      {cause::l2_in_flight, one_copy("dram", "l1:0"), {"l2.mode=cache", "l2.miss_registers=2"}},
      {cause::pcie_in_flight, one_copy("host", "dram"), {"pcie.tags=2"}},
      {cause::dma_bandwidth,
       trace(tensor("a", "128, 128", "l1:0") + tensor("b", "128, 128", "l1:0"),
             R"({"op": "copy", "from": "a", "to": "b", "permute": [1, 0]})")},
  });
}

TEST_CASE("critical path: one packet and one tile, by hand") {
  const std::string tile = trace(tensor("a", "256, 128", "l1:0") + tensor("b", "128, 64", "l1:0") +
                                     tensor("c", "256, 64", "l1:0"),
                                 R"({"op": "matmul", "a": "a", "b": "b", "to": "c"})");
  const std::vector<Result> results =
      run_all({{one_copy("l2", "l1:0", "4096"), {"host.launch=1us", "host.notice=2us"}}, {tile}});

  const CriticalPath& load = results[0].critical_path;
  CHECK(load[cause::host_launch] == 1_us);
  CHECK(load[cause::host_notice] == 2_us);
  CHECK(load[cause::dma_startup] == 100_ns);
  CHECK(load[cause::dma_bandwidth] == 8_ns);  // 4 KiB at 512 B a cycle
  CHECK(load[cause::fabric_bandwidth] == 1_ns + 8_ns);
  CHECK(load[cause::fabric_latency] == 8_ns + 8_ns);
  CHECK(load[cause::l2_bandwidth] == 4_ns);  // 64 words in 16 banks
  CHECK(load[cause::l2_latency] == 10_ns);
  CHECK(load[SocPart::l1] == 4_ns + 2_ns);

  // One fold streams 256 rows through half of the columns, and takes 382 cycles to fill and drain.
  const CriticalPath& product = results[1].critical_path;
  CHECK(product[cause::macs] == 128_ns);
  CHECK(product[cause::array_under_use] == 128_ns + 382_ns);
}

TEST_CASE("critical path: an operation's own, by hand") {
  // A load takes 153 ns, 100 of them to start. Each row also spans a pause that is not its own.
  const std::string load = R"({"op": "copy", "from": "a", "to": "b", "stream": 1, "part_of": )";
  const std::string pause = R"({"op": "pause", "time": "1 us", "stream": 1},)";
  const std::string tensors = tensor("a", "4096", "l2") + tensor("b", "4096", "l1:0");
  const std::vector<Result> results =
      run_all({{trace(tensors, load + R"("row"},)" + pause + load + R"("row"})")},
               {trace(tensors, load + R"("row"},)" + pause +
                                   R"({"op": "wait", "stream": 1, "part_of": "row"})")}});
  for (const std::size_t loads : {2, 1}) {
    const OperationResult& row = op(results[2 - loads], "row");
    const TimeByCause waits = row.path.waits();
    CHECK(row.duration() == 153_ns * loads + 1_us);
    CHECK(waits[cause::dma_startup] == Approx((108_ns * loads).real()));  // with its data path
    CHECK(waits[cause::host_launch] + waits[cause::pacing] == Approx((1_us).real()));
  }
}

TEST_CASE("critical path: work that nothing waits for is left out") {
  const std::string tensors = tensor("h", "262144", "host") + tensor("d", "262144", "dram") +
                              tensor("a", "16384", "l2") + tensor("b", "16384", "l1:0") +
                              tensor("c", "16384", "l1:0");
  const std::string upload = R"({"op": "copy", "name": "upload", "from": "h", "to": "d"},)";
  const auto relus = [](const std::string& count) {
    return R"({"op": "copy", "name": "load", "from": "a", "to": "b"}, {"op": "repeat", "count": )" +
           count + R"(, "ops": [{"op": "relu", "name": "relu", "inputs": ["b"], "to": "c"}]},)";
  };
  // The upload takes 11 us, and a relu 256 ns.
  const std::vector<Result> results =
      run_all({{trace(tensors, upload + relus("20"))},
               {trace(tensors, upload + relus("100"))},
               {trace(tensors, upload + R"({"op": "barrier"},)" + relus("20"))}});
  CHECK(results[0].critical_path[SocPart::compute] == Time{});
  CHECK(results[0].critical_path.bottleneck() == SocPart::pcie);
  CHECK(results[1].critical_path[SocPart::pcie] == Time{});
  CHECK(results[1].critical_path[cause::vector] == 256_ns * 100);
  CHECK(results[2].critical_path[SocPart::pcie] == results[0].critical_path[SocPart::pcie]);
  CHECK(results[2].critical_path[cause::vector] == 256_ns * 20);
  for (const Result& result : results) {
    CHECK(bottleneck(op(result, "upload")) == SocPart::pcie);
    CHECK(bottleneck(op(result, "load")) == SocPart::dma);
    CHECK(bottleneck(op(result, "relu")) == SocPart::compute);
  }
}

TEST_CASE("critical path: the host's costs add up over waits") {
  const std::string round =
      R"({"op": "copy", "from": "a", "to": "b", "stream": 1}, {"op": "wait", "stream": 1},)";
  const Result result = run_one(
      {trace(tensor("a", "4096", "l2") + tensor("b", "4096", "l1:0"), round + round + round),
       {"host.launch=1us", "host.notice=2us"}});
  CHECK(result.critical_path[cause::host_launch] == 3_us);
  CHECK(result.critical_path[cause::host_notice] == 6_us);
  CHECK(result.critical_path[cause::dma_startup] == 300_ns);
  CHECK(bottleneck(result.ops.back()) == std::nullopt);
}

TEST_CASE("critical path: address traces") {
  const auto run_trace = [](std::uint64_t step, std::uint64_t pace, const std::string& at) {
    std::ostringstream lines;
    for (std::uint64_t i = 0; i < 2000; ++i)
      lines << "0x" << std::hex << i * step << std::dec << " READ " << i * pace << '\n';
    const Json result =
        Json::parse(run_program({"run", plain_machine(), write_scratch("a.trace", lines.str()),
                                 "--param", "at=" + at, "--set", "dram.channels=1", "--json", "-"})
                        .out);
    return result.at("bottleneck").get<std::string>() + "." +
           result.at("bottleneck_cause").get<std::string>();
  };
  CHECK(run_trace(32, 0, "dram") == "dram.bandwidth");
  for (const char* at : {"dram", "core:0"}) {
    CHECK(run_trace(262144, 0, at) == "dram.row_conflicts");
    CHECK(run_trace(32, 100, at) == "compute.pacing");
  }
}

TEST_CASE("critical path: a run says it in a sentence") {
  const std::string text =
      run_program({"run", "generic", scratch_json(one_copy("l2", "l1:0", "4096"))}).out;
  CHECK_THAT(text, Catch::Contains("The bottleneck is DMA, with 71% of the critical path (108.0 ns "
                                   "of 153.0 ns): start-up 65%"));
}

}  // namespace
}  // namespace millrace::test
