#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using nlohmann::json;

class Figures {
 public:
  explicit Figures(std::vector<std::string> arguments,
                   const std::string& config = plain_machine()) {
    arguments.insert(arguments.begin(), {"bench", config, "--json", "-"});
    const Outcome outcome = run_program(arguments);
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    const json result = json::parse(outcome.out);
    for (const json& point : result.at("benchmarks")) {
      points[point.value("name", "") + "/" + point.value("memory", "") + "/" +
             point.value("point", "")] = point;
    }
  }

  double ns(const std::string& id) const { return points.at(id).at("latency_ns"); }
  double gb_s(const std::string& id) const { return points.at(id).at("bandwidth_gb_s"); }

  void check_peaks() const {
    for (const auto& [id, point] : points) {
      INFO(id);
      CHECK((gb_s(id) > 0 && gb_s(id) <= point.at("peak_gb_s").get<double>()));
    }
  }

  std::map<std::string, json> points;
};

TEST_CASE("bench: a network's points show its hops and its links") {
  const Figures mesh({"network-distance", "all-to-all/l1/4KiB", "hot-spot", "multicast",
                      "network-load/l1/load2", "network-load/l1/load100", "--set=fabric.kind=mesh",
                      "--set=fabric.rows=1", "--set=fabric.nodes.cores=[[0,0],[1,0],[2,0],[3,0]]",
                      "--set=fabric.width=32B", "--set=cores.reaches_other_l1=true",
                      "--set=fabric.multicast=true"});
  mesh.check_peaks();
  // Each way has the latency and one more router. L1 takes 3 cycles, and the data is one more flit.
  CHECK(mesh.ns("network-distance/l1/hops6") == 6 * (3 + 1) + 2 * (8 + 3) + 3 + 1);
  CHECK(mesh.gb_s("hot-spot/l1/cores3") == Approx(32.0 * 32 / 33).epsilon(0.02));
  CHECK(mesh.gb_s("multicast/l1/cores3") == Approx(32).epsilon(0.05));
  // Two cores' replies of 9 flits, and two cores' requests, share each way of the middle link.
  CHECK(mesh.gb_s("network-load/l1/load100") == Approx(2 * 32 * 8 / 10.0).epsilon(0.03));
  CHECK(mesh.ns("network-load/l1/load100") > 5 * mesh.ns("network-load/l1/load2"));
}

TEST_CASE("bench: recovers the latencies that the config implies") {
  const Figures before({"idle-latency", "row-conflicts", "--set=dram.controller.refresh=off"});
  CHECK(before.ns("idle-latency/l1/64B") == 1 + 2);
  CHECK(before.ns("idle-latency/l2/64B") == 2 * (1 + 8) + 1 + 10);
  // An open row: a cycle to enter, CL and the burst. Another row: RP and RCD too.
  CHECK(before.ns("row-conflicts/dram/same-row-idle") == Approx(18 + 1 + 14 + 2).margin(0.1));
  CHECK(before.ns("row-conflicts/dram/new-row-idle") ==
        Approx(18 + 1 + 14 + 2 + 14 + 14).margin(0.1));

  const Figures after({"idle-latency", "--set=dram.controller.refresh=off",
                       "--set=cores.l1.latency=7cycles", "--set=l2.latency=25ns",
                       "--set=fabric.latency=20cycles", "--set=dram.timing.CL=24",
                       "--set=host.latency=2us"});
  CHECK(after.ns("idle-latency/l1/64B") == 1 + 7);
  CHECK(after.ns("idle-latency/l2/64B") == 2 * (1 + 20) + 1 + 25);
  CHECK(after.ns("idle-latency/dram/64B") - before.ns("idle-latency/dram/64B") ==
        Approx(2 * 12 + 10).margin(0.1));
  CHECK(after.ns("idle-latency/host/64B") - before.ns("idle-latency/host/64B") ==
        Approx(1500).margin(0.1));
}

TEST_CASE("bench: a new row is one of the same bank, whatever the mapping and the hash") {
  const std::string layout = GENERATE(
      R"(hash=["bank^row", "channel^row"])",
      R"(mapping=["byte", "column", "row", "bank", "bank_group", "pseudo_channel", "channel"])");
  INFO(layout);
  const Figures found(
      {"row-conflicts", "--set=dram.controller.refresh=off", "--set=dram." + layout});
  // The fabric both ways, a cycle to enter, CL and the burst, then RP and RCD.
  CHECK(found.ns("row-conflicts/dram/new-row-idle") ==
        Approx(18 + 1 + 14 + 2 + 14 + 14).margin(0.1));
  CHECK(found.points.contains("row-conflicts/dram/new-row-loaded") ==
        layout.starts_with("mapping"));
}

TEST_CASE("bench: a cache's latency does not pass for that of a DRAM row") {
  const Figures found({"row-conflicts", "--set=l2.mode=cache"});
  CHECK_FALSE(found.points.contains("row-conflicts/dram/same-row-idle"));
  CHECK(found.ns("row-conflicts/dram/new-row-idle") > 18 + 1 + 14 + 2 + 14 + 14);
}

TEST_CASE("bench: recovers the bandwidths that the config implies") {
  const Figures before({"peak", "pcie/host/up-4MiB"});
  const Figures after({"peak", "pcie/host/up-4MiB", "--set=cores.l1.banks=4",
                       "--set=l2.bank_width=16B", "--set=dram.channels=2",
                       "--set=pcie.generation=3", "--set=pcie.lanes=4"});
  for (const std::string kind : {"read", "write"}) {
    CHECK(before.gb_s("peak/l1/" + kind) == Approx(16 * 64).epsilon(0.01));
    CHECK(after.gb_s("peak/l1/" + kind) == Approx(4 * 64).epsilon(0.01));
    CHECK(before.gb_s("peak/l2/" + kind) >= 0.95 * 16 * 64);
    CHECK(after.gb_s("peak/l2/" + kind) == Approx(16 * 16).epsilon(0.01));
    // Refresh takes 260 of every 3,900 cycles, and closing and opening rows around it some more.
    CHECK(before.gb_s("peak/dram/" + kind) == Approx(8 * 32 * (1 - 260.0 / 3900)).epsilon(0.03));
    CHECK(after.gb_s("peak/dram/" + kind) == Approx(2 * 32 * (1 - 260.0 / 3900)).epsilon(0.03));
  }
  // Wider than a fabric port, so that it takes two cores.
  CHECK(Figures({"peak/dram/read", "--set=dram.channels=32"}).gb_s("peak/dram/read") >
        0.85 * 32 * 32);
  // The rates of pcie-bench's model.
  CHECK(before.gb_s("pcie/host/up-4MiB") == Approx(26.37).epsilon(0.01));
  CHECK(after.gb_s("pcie/host/up-4MiB") == Approx(3.37).epsilon(0.01));
}

TEST_CASE("bench: it says what limited each point, and opens with a picture") {
  // Four cores read through two ports of 32 GB/s, which is 6% of L2's 1,024.
  const std::string narrow = "--set=fabric.width=32B";
  const Figures found({"peak/l2/read", "idle-latency/l1", narrow, "--jobs=1"});
  CHECK(found.points.at("peak/l2/read").at("bottleneck") == "fabric");
  CHECK(found.points.at("peak/l2/read").at("bottleneck_cause") == "bandwidth");
  CHECK(found.points.at("idle-latency/l1/64B").at("bottleneck_cause") == "latency");
  CHECK_THAT(run_program({"bench", "generic", "peak/l2/read", narrow}).out,
             Catch::Matches(R"(The memory system of generic\n\nMemory [^\n]*\n)"
                            R"(l2 [^\n]* 1024 +6%  fabric: bandwidth\n\nBenchmark [^]*)"));
}

TEST_CASE("bench: a light load is limited by its own pace") {
  // Each core's read and write fall due in the same cycle, so one of them is always late.
  const std::string id = "loaded-latency/dram/writes50-load5";
  CHECK(Figures({id}).points.at(id).at("bottleneck_cause") == "pacing");
}

TEST_CASE("bench: compare and check take its results") {
  run_program({"bench", "generic", "idle-latency/l1", "idle-latency/l2", "--out=before"});
  run_program({"bench", "generic", "idle-latency/l1", "idle-latency/l2", "--json=after.json",
               "--set=l2.latency=12cycles"});
  CHECK_THAT(run_program({"compare", "before", "after.json", "--out=both"}).out,
             Contains("\nidle-latency/l2/64B ") && !Contains("idle-latency/l1") &&
                 Contains("1 of 2 points kept"));
  const json latency =
      json::parse(read_whole(scratch_folder() / "both/compare.json"))["latency"][0];
  CHECK(latency["name"] == "idle-latency/l2/64B.latency_ns");
  CHECK(latency["b"].get<double>() - latency["a"].get<double>() == 2);

  CHECK(run_program({"check", "before", "--baseline=baseline.json", "--update"}).status == 0);
  for (const char* baseline : {"--baseline=baseline.json", "--baseline=before/bench.json"}) {
    CHECK(run_program({"check", "before/bench.json", baseline}).status == 0);
    const Outcome moved = run_program({"check", "after.json", baseline});
    CHECK(moved.status == 1);
    CHECK_THAT(moved.out,
               Contains("FAILED idle-latency/l2/64B") && Contains("1 of 2 points passed"));
    CHECK(run_program({"check", "after.json", baseline, "--tolerance=10%"}).status == 0);
  }
  CHECK(run_program({"check", "after.json", "--baseline=before/bench.json", "--update"}).status ==
        2);
  CHECK(run_program({"check", "before", "--baseline=baseline.json", "--set=l2.banks=4"}).status ==
        2);
  run_program({"run", "generic", write_scratch("one.trace", "0x0 READ 0\n"), "--json=run.json"});
  CHECK_THAT(run_program({"compare", "before", "run.json"}).err, Contains("cannot be compared"));
}

TEST_CASE("bench: the whole suite stays below its peaks and shows each effect") {
  const Figures all({});
  all.check_peaks();
  const auto is_faster = [&all](const std::string& start, const std::string& fast,
                                const std::string& slow) {
    return all.gb_s(start + fast) > 1.2 * all.gb_s(start + slow);
  };
  CHECK(is_faster("transfer-size/dram/", "64KiB", "256B"));
  CHECK(is_faster("stride/dram/", "256B", "2KiB"));
  CHECK(is_faster("bank-conflicts/l1/", "all-banks", "one-bank"));
  CHECK(is_faster("bank-conflicts/l2/", "all-banks", "one-bank"));
  CHECK(is_faster("row-conflicts/dram/", "same-row-loaded", "new-row-loaded"));
  CHECK(is_faster("gather/dram/", "4KiB-uniform", "64B-uniform"));
  CHECK(all.gb_s("pcie/host/both-4MiB") == Approx(2 * 24.92).epsilon(0.02));
  CHECK(is_faster("scaling/l2/", "cores4", "cores1"));
  CHECK(all.gb_s("alignment/dram/offset0B") > all.gb_s("alignment/dram/offset4B"));
  CHECK(all.ns("loaded-latency/dram/writes0-load100") >
        2 * all.ns("loaded-latency/dram/writes0-load10"));
  CHECK(all.ns("neighbours/dram/neighbours3") > 1.2 * all.ns("neighbours/dram/neighbours0"));
  CHECK(all.points.at("scaling/l2/cores4").at("fairness") > 0.95);
}

TEST_CASE("bench: generic's controller has a latency, and keeps random reads fast") {
  const Figures found({"idle-latency/dram", "loaded-latency/dram/writes0-load100",
                       "--set=dram.controller.refresh=off"},
                      "generic");
  // The fabric both ways, the controller, a cycle to enter, CL and two bursts of one bank group.
  // Most reads of the chase must also close a row and open one.
  constexpr double open_row = 18 + 50 + 1 + 14 + 4 + 2;
  CHECK(found.ns("idle-latency/dram/64B") > open_row + 14);
  CHECK(found.ns("idle-latency/dram/64B") < open_row + 14 + 14 + 2);
  CHECK(found.gb_s("loaded-latency/dram/writes0-load100") > 256 * 2 / 3.0);
}

TEST_CASE("bench: no stride halves generic's DRAM, whatever its device and its channels") {
  const std::string device = GENERATE("hbm2-2000", "hbm4-8000", "ddr5-6400", "lpddr4x-4266");
  const std::string channels = GENERATE("3", "4");
  const Figures found({"stride", "--set=dram.device=" + device, "--set=dram.channels=" + channels},
                      "generic");
  for (const auto& [id, point] : found.points) {
    CAPTURE(device, channels, id);
    CHECK(point.at("bandwidth_gb_s").get<double>() > point.at("peak_gb_s").get<double>() / 2);
  }
}

TEST_CASE("bench: finds a cache by its latency and its bandwidth and its size") {
  const Figures all({"idle-latency", "peak", "working-set", "gather", "--set=l2.mode=cache",
                     "--set=l2.size=2MiB"});
  CHECK(all.ns("idle-latency/l2/cached-64B") == all.ns("working-set/dram/1MiB"));
  CHECK(all.ns("idle-latency/l2/cached-64B") == Approx(2 * (1 + 8) + 1 + 10).margin(1));
  CHECK(all.ns("working-set/dram/16MiB") > 1.5 * all.ns("working-set/dram/1MiB"));
  CHECK(all.gb_s("peak/l2/cached-read") > 0.95 * 16 * 64);
  CHECK(all.gb_s("peak/dram/read") > 0.85 * 8 * 32);
  all.check_peaks();
}

TEST_CASE("bench: runs on a bare little machine") {
  const Figures all({"--set=l2=null", "--set=pcie=null", "--set=cores.count=1",
                     "--set=cores.l1.size=16KiB", "--set=cores.engines.vector=null",
                     "--set=dram.device=lpddr4x-4266", "--set=dram.channels=1"});
  std::set<std::string> memories;
  for (const auto& [id, point] : all.points) memories.insert(point.value("memory", ""));
  CHECK(memories == std::set<std::string>{"dram", "l1"});
  CHECK(all.gb_s("scatter/dram/256B-zipf1.5") < 8.53);
}

TEST_CASE("bench: its tensors fit memories whose words are no power of two") {
  const Figures odd({"peak/l1/copy", "peak/l2/copy", "--set=l2.size=256KiB",
                     "--set=l2.bank_width=33B", "--set=cores.l1.bank_width=24B"});
  CHECK(odd.points.size() == 2);
  odd.check_peaks();
}

TEST_CASE("bench: a printed point is an ordinary trace with the same time") {
  const std::string id = "gather/dram/256B-zipf1.05";
  write_scratch("point.json", run_program({"bench", "generic", id, "--print"}).out);
  const json result = json::parse(run_program({"run", "generic", "point.json", "--json", "-"}).out);
  CHECK(result.at("time_ns") == Figures({id}, "generic").points.at(id).at("time_ns"));
}

TEST_CASE("bench: prints a table and writes files and refuses unknown names") {
  CHECK_THAT(run_program({"bench", "generic", "idle-latency", "--out", "figures"}).out,
             Contains("of peak"));
  const std::string csv = read_whole(scratch_folder() / "figures/bench.csv");
  CHECK_THAT(csv, Catch::StartsWith("name,memory,point,bandwidth_gb_s,peak_gb_s,latency_ns,"));
  CHECK(std::ranges::count(csv, '\n') == 1 + 4);
  const Outcome unknown = run_program({"bench", "generic", "peek"});
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, Contains("did you mean 'peak'?"));
}

}  // namespace
}  // namespace millrace::test
