#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/machine/config.hpp"
#include "sim/machine/sizing/shortfalls.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/sim/support/starved.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;
using Settings = std::vector<std::string>;

Config generic_with(const Settings& settings) {
  return load_config("generic", settings);
}

TEST_CASE("sizing: an SRAM's latency follows its size unless it is stated") {
  // It is 2.5 ns for 1 MiB, doubles with four times the size, and is rounded down to cycles.
  CHECK(generic_with({}).cores[0].l1.latency == Delay{2_cycles});
  CHECK(generic_with({}).l2()->sram.latency == Delay{10_cycles});
  CHECK(generic_with({"l2.size=256MiB"}).l2()->sram.latency == Delay{40_cycles});
  CHECK(generic_with({"l2.clock=2GHz"}).l2()->sram.latency == Delay{20_cycles});
  CHECK(generic_with({"l2.size=4KiB"}).l2()->sram.latency == Delay{2_cycles});
  CHECK(generic_with({"l2.size=256MiB", "l2.latency=3ns"}).l2()->sram.latency == Delay{3_ns});

  const Config unlike = generic_with({"cores.overrides.1.l1.size=64MiB"});
  for (const Config& config : {unlike, load_config(scratch_json(unlike.resolved->dump()))}) {
    CHECK(config.cores[0].l1.latency == Delay{2_cycles});
    CHECK(config.cores[1].l1.latency == Delay{20_cycles});
  }
}

TEST_CASE("sizing: an SRAM's energy follows its size unless it is stated") {
  const Settings sizes{"cores.l1.size=4MiB", "memories.far.size=256MiB"};
  const std::string resolved = scratch_json(generic_with(sizes).resolved->dump());
  Settings stated = sizes;
  stated.insert(stated.end(), {"energy.l1_pj_per_byte=3", "energy.l2_pj_per_byte=5"});
  const std::vector<Result> results =
      run_all({{one_copy("l2", "l1:0", "4096"), sizes},
               {one_copy("far", "l1:0", "4096"), sizes},
               {.workload = one_copy("far", "l1:0", "4096"), .config = resolved},
               {one_copy("far", "l1:0", "4096"), stated}});
  // A word of 8 B costs 7 pJ, and 7 pJ more times the root of the size in MiB.
  CHECK(results[0].energy.l1 == 512 * (7 + 7 * 2));
  CHECK(results[0].energy.l2 == 512 * (7 + 7 * 4));
  CHECK(results[1].energy.l2 == 512 * (7 + 7 * 16));
  CHECK(results[2].energy.l2 == 512 * (7 + 7 * 16));
  CHECK(results[3].energy.l1 == 4096 * 3);
  CHECK(results[3].energy.l2 == 4096 * 5);
}

TEST_CASE("sizing: an engine keeps a slow L1's banks busy") {
  const std::string relu =
      trace(tensor("a", "4194304", "l1:0"), R"({"op": "relu", "inputs": ["a"], "to": "a"})");
  const Result result = run_one(
      {relu,
       {"cores.l1.size=8MiB", "cores.l1.latency=60cycles", "cores.engines.vector.lanes=4096"}});
  // 4 MiB are read and written, at 1 KiB in a cycle.
  CHECK(to_ns(result.time) == Approx(8192).epsilon(0.03));
}

TEST_CASE("sizing: area by hand") {
  // These are primes, so that no cost can stand in for another.
  Settings costs{R"(area={"mac_mm2": 2, "lane_mm2": 3, "core_mm2": 5, "sram_mm2_per_mib": 7,
      "cache_mm2_per_mib": 11, "bank_mm2_per_byte": 13, "port_mm2_per_byte": 17,
      "pcie_lane_mm2": 19, "other_share": 0.2})",
                 "dram.interface_mm2_per_bit=23", "cores.engines.matrix.accumulator=2MiB",
                 "cores.engines.matrix.mac_rate.bf16=1"};
  const Area area = area_of(generic_with(costs));
  CHECK(area.compute == Approx(4 * (128 * 128 * 2 + 64 * 3 + 5 + 2 * 7)));
  CHECK(area.l1 == Approx(4 * (7 + 1024 * 13)));
  CHECK(area.l2 == Approx(16 * 7 + 1024 * 13));
  // The ports are those of four cores, two system DMAs, PCIe, two of L2 and one of DRAM.
  CHECK(area.fabric == Approx(10 * 512 * 17));
  CHECK(area.dram == Approx(1024 * 23));
  CHECK(area.pcie == Approx(16 * 19));
  CHECK(area.other == Approx(area.total() / 5));

  costs.insert(costs.end(), {"l2.mode=cache", "l2.scratchpad=4MiB"});
  CHECK(area_of(generic_with(costs)).l2 == Approx(4 * 7 + 12 * 11 + 1024 * 13));

  // DRAM has no port behind a cache.
  // At 4 nm logic has the density of H100 for that of A100, and SRAM the bit cell of 5 nm.
  costs.insert(costs.end(), {"area.node_nm=4", "area.bank_mm2_per_byte=0"});
  const Area shrunk = area_of(generic_with(costs));
  CHECK(shrunk.l1 == Approx(4 * 7 * 0.021 / 0.027));
  CHECK(shrunk.fabric == Approx(9 * 512 * 17 * 65.6 / 98.3));
  CHECK(shrunk.dram == area.dram);
}

TEST_CASE("sizing: a result and show have the area") {
  const double mm2 = area_of(generic_with({})).total();
  const std::string workload = scratch_json(one_copy("dram", "l2", "64"));
  const Json result = Json::parse(run_program({"run", "generic", workload, "--json", "-"}).out);
  CHECK(result.at("area_mm2") == mm2);
  double parts = 0;
  for (const Json& part : result.at("area_by_component_mm2")) parts += part.get<double>();
  CHECK(parts == Approx(mm2));
  CHECK_THAT(run_program({"show", "generic"}).out, Contains("\narea_mm2"));
}

// Returns the keys that are named, with the settings that would lift them.
std::map<std::string, std::string> cures_of(const Settings& settings) {
  std::map<std::string, std::string> cures;
  for (const Shortfall& each : shortfalls_of(generic_with(settings)))
    cures[each.key] = each.key + "=" + each.enough;
  return cures;
}

// Each core loads 1 MiB from DRAM or from L2, or 4 MiB come from the host.
double share_of_peak(const std::string& from, const Settings& settings) {
  std::string tensors;
  std::string copies;
  for (const std::string core : {"0", "1", "2", "3"}) {
    tensors += tensor("from" + core, "1048576", from);
    tensors += tensor("to" + core, "1048576", from == "host" ? "dram" : "l1:" + core);
    copies += copy("from" + core, "to" + core);
  }
  Settings words{"run", "generic", scratch_json(trace(tensors, copies)), "--json", "-"};
  for (const std::string& setting : settings) words.push_back("--set=" + setting);
  const double peak_gb_s = from == "dram" ? 256 : from == "l2" ? 1024 : 31.5;
  return (4_MiB).real() / Json::parse(run_program(words).out).at("time_ns").get<double>() /
         peak_gb_s;
}

TEST_CASE("sizing: what is named holds copies back, and the value that is offered lifts it") {
  CHECK(cures_of({}).empty());
  auto [key, from, settings] = GENERATE(table<std::string, std::string, Settings>({
      {"dma.width", "dram", {"dma.width=32B"}},
      {"cores.dma.width", "dram", {"cores.dma.width=16B"}},
      {"fabric.width", "dram", {"fabric.width=32B"}},
      {"fabric.width", "dram", {"fabric.kind=mesh", "fabric.width=16B"}},
      {"cores.l1.banks", "dram", {"cores.l1.banks=2", "cores.l1.bank_width=16B"}},
      {"dma.outstanding", "dram", {"dma.packet=256B", "dma.outstanding=8"}},
      {"dma.buffer", "dram", {"dma.packet=1KiB", "dma.buffer=2KiB"}},
      {"dram.controller.read_queue", "dram", {"dram.controller.read_queue=4"}},
      {"dram.controller.port_queue", "dram", {"dma.packet=1KiB", "dram.controller.port_queue=2"}},
      {"l2.miss_registers", "dram", {"l2.mode=cache", "l2.miss_registers=64"}},
      {"l2.queue", "dram", {"l2.mode=cache", "dma.packet=1KiB", "l2.queue=2"}},
      {"l2.banks", "dram", {"l2.mode=cache", "l2.banks=4"}},
      {"l2.ports", "l2", {"l2.ports=1"}},
      {"pcie.tags", "host", {"pcie.tags=8"}},
      {"pcie.dma.outstanding", "host", {"pcie.dma.outstanding=1"}},
      {"pcie.dma.width", "host", {"pcie.dma.width=8B"}},
      {"host.bandwidth", "host", {"host.bandwidth=10GB/s"}},
  }));
  CAPTURE(settings);
  const auto cures = cures_of(settings);
  CHECK(cures.contains(key));
  CHECK(share_of_peak(from, settings) < 0.55);
  for (const auto& [name, cure] : cures) settings.push_back(cure);
  CAPTURE(settings);
  CHECK(cures_of(settings).empty());
  CHECK(share_of_peak(from, settings) > 0.7);
}

TEST_CASE("sizing: banks that cannot feed an engine are named for the core that has them") {
  // 512 lanes read and write 2 B each in a cycle, and 4 banks move 256 B.
  const std::vector<Shortfall> found = shortfalls_of(generic_with(
      {"cores.engines.vector.lanes=256",
       R"(cores.overrides.2={"l1": {"banks": 4}, "engines": {"vector": {"lanes": 512}}})"}));
  REQUIRE(found.size() == 1);
  CHECK(found[0].key == "cores.overrides.2.l1.banks");
  CHECK(found[0].peak == "vector");
  CHECK(found[0].share == Approx(256.0 / 2048));
  CHECK(found[0].enough == "32");
}

TEST_CASE("sizing: show and run both speak of a machine that is under its peaks") {
  const std::string workload = scratch_json(one_copy("dram", "l2", "64"));
  const std::string narrow = scratch_json(R"({"extends": "generic", "dma": {"width": "32 B"}})");
  CHECK_THAT(run_program({"show", narrow}).out, Contains("--set dma.width=64B"));
  const Outcome outcome = run_program({"run", narrow, workload});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, Contains("dma.width=32B allows about 50% of the peak of dram"));
  CHECK(run_program({"run", narrow, workload, "--set", "dma.width=64B"}).err.empty());

  // Gemmini's own 16 B in a cycle are under the 25.6 GB/s of its DRAM.
  const std::string load = scratch_json(one_copy("dram", "l1:0", "64"));
  CHECK(run_program({"run", "gemmini", load, "--set", "cores.l1.size=96KiB"}).err.empty());
  CHECK_THAT(run_program({"run", "gemmini", load, "--set", "dram.channels=2"}).err,
             Contains("dma.width=16B"));
}

TEST_CASE("sizing: a config is warned only of the limits that it adds to its preset's") {
  const auto keys_of = [](const std::string& file, const Settings& settings = {}) {
    Settings keys;
    for (const Shortfall& each : shortfalls_beyond_preset(load_config(file, settings), file))
      keys.push_back(each.key);
    return keys;
  };
  const std::string base = write_scratch("base.json", R"({"extends": "a100"})");
  const std::string mine =
      write_scratch("mine.json", R"({"extends": "base.json", "l2": {"size": "80 MiB"}})");
  REQUIRE(shortfalls_of(load_config(mine)).size() == 1);
  CHECK(keys_of(base).empty());
  CHECK(keys_of(mine).empty());
  CHECK(keys_of(mine, {"pcie.tags=2"}) == Settings{"pcie.tags"});
  CHECK(keys_of(mine, {"cores.l1.banks=16"}).front() == "cores.l1.banks");
  // A file that only has a preset's name is not that preset.
  CHECK(keys_of(write_scratch("a100.json", resolved_text(load_config("a100")))) ==
        Settings{"cores.l1.banks"});
}

}  // namespace
}  // namespace millrace::test
