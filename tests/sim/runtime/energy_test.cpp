#include <nlohmann/json.hpp>

#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/sim/support/starved.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

// Primes, so that no cost can stand in for another.
std::vector<std::string> costs(std::vector<std::string> more = {}) {
  more.emplace_back(R"(energy={"mac_pj": {"i8": 2, "bf16": 3}, "vector_pj": 5, "l1_pj_per_byte": 7,
      "l2_pj_per_byte": 11, "fabric_pj_per_byte": 13, "pcie_pj_per_byte": 17,
      "core_leakage_mw": 19, "sram_leakage_mw_per_mib": 23})");
  more.emplace_back(R"(dram.energy={"activate_pj": 29, "read_pj_per_byte": 31,
      "write_pj_per_byte": 37, "refresh_pj": 41, "background_mw": 43})");
  return more;
}

// Four cores with 1 MiB each, and 16 MiB of L2. Eight channels of two pseudo-channels.
constexpr double leakage_mw = 4 * 19 + 20 * 23;
constexpr double background_mw = 16 * 43;

TEST_CASE("energy: a load, a product and a relu, by hand") {
  const Result result = run_one(
      {trace(tensor("far", "64, 128", "l2") + tensor("a", "64, 128", "l1:0") +
                 tensor("b", "128, 32", "l1:0", "bf16") + tensor("c", "64, 32", "l1:0", "f32"),
             R"({"op": "copy", "name": "load", "from": "far", "to": "a"},
         {"op": "matmul", "name": "product", "a": "a", "b": "b", "to": "c"},
         {"op": "relu", "name": "relu", "inputs": ["c"], "to": "c"})"),
       costs()});
  constexpr double load = 8192 * (11 + 13 + 7);
  constexpr double product = 64 * 128 * 32 * 3 + 3 * 8192 * 7;  // each operand has 8 KiB
  constexpr double relu = 2048 * 5 + 2 * 8192 * 7;
  const double ns = to_ns(result.time);
  REQUIRE(ns < 3900);  // before the first refresh

  CHECK(result.energy.compute == 64 * 128 * 32 * 3 + 2048 * 5);
  CHECK(result.energy.l1 == 6 * 8192 * 7);
  CHECK(result.energy.l2 == 8192 * 11);
  CHECK(result.energy.fabric == 8192 * 13);
  CHECK(result.energy.leakage == Approx(leakage_mw * ns));
  CHECK(result.energy.total() == Approx(load + product + relu + (leakage_mw + background_mw) * ns));
  CHECK(result.average_power_w() == Approx((load + product + relu) / ns / 1000 + 1.224));
  for (const auto& [name, own] : {std::pair("load", load), {"product", product}, {"relu", relu}}) {
    const OperationResult& row = op(result, name);
    CHECK(row.energy_pj == Approx(own + (leakage_mw + background_mw) * to_ns(row.duration())));
  }
}

TEST_CASE("energy: DRAM and PCIe, by hand") {
  const std::vector<Result> results = run_all({
      {one_copy("dram", "l2", "48"), costs()},
      {one_copy("host", "dram", "512"), costs()},
      {one_copy("l2", "l1:0", "64"), costs({"host.launch=10us"})},
      {one_copy("l2", "l1:0", "64"),
       costs({"host.launch=1us", "dram.controller.refresh=per_bank"})},
  });
  // Two bursts of 32 B, each in a pseudo-channel of its own, and one word of L2.
  CHECK(results[0].energy.dram.activate == 2 * 29);
  CHECK(results[0].energy.dram.read == 64 * 31);
  CHECK(results[0].energy.l2 == 64 * 11);
  CHECK(results[0].energy.fabric == 2 * 48 * 13);

  // A request of 24 B, and two completions of 20 B besides their data. The bursts open a bank in
  // each bank group of each pseudo-channel of two channels.
  CHECK(results[1].energy.pcie == (24 + 512 + 2 * 20) * 17);
  CHECK(results[1].energy.dram.activate == 16 * 29);
  CHECK(results[1].energy.dram.write == 512 * 37);
  CHECK(results[1].energy.fabric == 512 * 13);

  // Each rank refreshes every 3.9 us, or one of its 16 banks every 243 ns.
  CHECK(results[2].energy.dram.refresh == 2 * 16 * 41);
  CHECK(results[3].energy.dram.refresh == 4 * 16 * 41 / 16.0);
}

TEST_CASE("energy: operations and components add up to the run") {
  for (const char* mode : {"l2.mode=scratchpad", "l2.mode=cache"}) {
    const Json result = Json::parse(
        run_program({"run", "generic", "dlrm", "--param", "batch=8", "--set", mode, "--json", "-"})
            .out);
    double of_rows = 0;
    double of_components = 0;
    for (const Json& row : result.at("ops")) of_rows += row.at("energy_pj").get<double>();
    for (const Json& each : result.at("energy_by_component_pj"))
      of_components += each.get<double>();
    CHECK(of_rows == Approx(result.at("energy_pj").get<double>()).epsilon(1e-9));
    CHECK(of_components == Approx(of_rows).epsilon(1e-9));
  }
}

TEST_CASE("energy: an address trace at DRAM costs only DRAM") {
  std::vector<std::string> arguments{"run", "generic",
                                     write_scratch("a.trace", "0x0 READ 0\n0x10000000 WRITE 100\n"),
                                     "--json", "-"};
  for (const std::string& setting : costs()) arguments.insert(arguments.end(), {"--set", setting});
  const Json result = Json::parse(run_program(arguments).out);
  CHECK(result.at("energy_pj").get<double>() ==
        Approx(2 * 29 + 32 * 31 + 32 * 37 + background_mw * result.at("time_ns").get<double>()));
}

TEST_CASE("energy: a negative cost is refused") {
  const Outcome outcome = run_program({"show", "generic", "--set", "energy.mac_pj.i8=-1"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains("energy.mac_pj.i8"));
}

}  // namespace
}  // namespace millrace::test
