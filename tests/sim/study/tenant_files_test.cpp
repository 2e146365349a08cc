#include <nlohmann/json.hpp>

#include "sim/frontend/tenant_set.hpp"
#include "sim/io/files/text_file.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/sim/support/tenants.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

std::vector<Allotment> allotments_of(const std::vector<std::string>& keys,
                                     const std::vector<std::string>& settings = {}) {
  std::vector<std::string> entries;
  for (const std::string& each : keys)
    entries.push_back(tenant_entry("t" + std::to_string(entries.size()), "tensor-loads", each));
  const std::unique_ptr<Workload> set = open({tenants_file(entries)});
  std::vector<AllotmentRequest> requests;
  for (const Tenant& tenant : dynamic_cast<TenantSet&>(*set).tenants())
    requests.push_back(tenant.request);
  return divide_machine(load_config("generic", settings), requests);
}

TEST_CASE("tenant files: what nobody asks for is shared out") {
  using Numbers = std::vector<std::size_t>;
  const auto parts =
      allotments_of({R"("cores": 2, "l2": "25%", "dram": "2 GiB")", "", ""}, {"cores.count=7"});
  CHECK(parts[1].cores == Numbers{0, 1, 3});
  CHECK(parts[2].cores == Numbers{4, 5, 6});
  CHECK(parts[2].system_dmas == Numbers{0});
  CHECK(parts[0].rooms.at("l2").size == 4_MiB);
  CHECK(parts[2].rooms.at("l2").offset == 10_MiB);
  CHECK(parts[2].rooms.at("dram").offset == 5_GiB);
  CHECK(parts[2].rooms.at("dram").size == 3_GiB);

  const auto cached =
      allotments_of({R"("l2": "2 ways")", "", R"("l2": "4 MiB")"}, {"l2.mode=cache", "l2.ways=16"});
  CHECK((cached[2].ways.first == 2 && cached[2].ways.count == 4));
  CHECK((cached[1].ways.first == 6 && cached[1].ways.count == 10));
}

TEST_CASE("tenant files: what cannot be had is refused, at its place") {
  const auto [first, second, message] = GENERATE(table<std::string, std::string, std::string>({
      {R"("cores": "0-1")", R"("cores": 1)", "t1.cores: core 1 belongs to 't0'"},
      {R"("cores": "2-4")", "", "there is no core 4; this machine has 0 to 3"},
      {R"("cores": "0-3")", "", "t1: no core is left"},
      {R"("cores": [])", "", "needs a core"},
      {R"("cores": "3-1")", "", "expected numbers and ranges"},
      {R"("system_dmas": 2)", "", "there is no system DMA engine 2"},
      {R"("l2": "75%")", R"("l2": "8 MiB")", "t1.l2: l2 has 16 MiB for tensors"},
      {R"("l2": "2 ways")", "", "only a cache has ways"},
      {R"("dram": "120%")", "", "a share up to"},
      {R"("memories": {"l3": "1 MiB"})", "", "unknown shared memory 'l3'"},
      {R"("priority": -1)", "", "t0.priority"},
      {R"("weight": 0)", "", "t0.weight"},
      {R"("prioritty": 1)", "", "did you mean 'priority'"},
      {R"("bandwidth": 50)", "", "expected a bandwidth"},
      {R"("rate": 10)", "", "it needs 'requests'"},
      {R"("rate": 0, "requests": 2)", "", "above 0"},
      {R"("rate": 1e-9, "requests": 2)", "", "more than 100 days"},
      {R"("arrivals": "poisson")", "", "it needs a 'rate'"},
      {R"("params": {"tile": 2})", "", "t0: its workload's parameter tile=2"},
  }));
  CHECK_THROWS_WITH(allotments_of({first, second}), Catch::Contains(message));
}

TEST_CASE("tenant files: null gives a parameter back to its workload's default") {
  const auto tiles_with = [](const std::string& keys, const std::vector<std::string>& params) {
    const std::unique_ptr<Workload> set = open(
        {.workload = tenants_file({tenant_entry("t", "tensor-loads", keys)}), .params = params});
    return dynamic_cast<TenantSet&>(*set).tenants()[0].workload->info().params.at("tiles");
  };
  const std::string three = R"("params": {"tiles": 3})";
  CHECK(tiles_with(three, {}) != tiles_with("", {}));
  CHECK(tiles_with(three, {"t.params.tiles=null"}) == tiles_with("", {}));
  CHECK_THROWS_WITH(tiles_with(three, {"t.params.tile=null"}), Catch::Contains("no 'tile'"));
}

TEST_CASE("tenant files: a run names the tenant that does not fit, and other commands refuse") {
  const auto error_of = [](const std::vector<std::string>& arguments) {
    const Outcome outcome = run_program(arguments);
    CHECK(outcome.status == 2);
    return outcome.err;
  };
  const std::string file = "gather-beside-streams";
  CHECK_THAT(error_of({"run", "generic", file, "--param", "search.dram=1 MiB"}),
             Catch::Contains("the share of the tenant 'search', which its 'dram' sets"));
  CHECK_THAT(error_of({"run", "generic", file, "--param", "serch.priority=1"}),
             Catch::Contains("did you mean 'search.priority'"));
  CHECK_THAT(error_of({"run", "generic", file, "--set", "chips=2"}),
             Catch::Contains("tenants on several chips"));
  CHECK_THAT(error_of({"compile", "generic", file}), Catch::Contains("it has 'tenants'"));
  CHECK_THAT(error_of({"inspect", file}), Catch::Contains("it has 'tenants'"));
  const std::string itself =
      write_scratch("itself.json", tenants_file({tenant_entry("inner", "itself.json")}));
  CHECK_THAT(error_of({"run", "generic", itself}), Catch::Contains("tenants of its own"));
}

TEST_CASE(
    "tenant files: `slowdown` compares each with a run of its own, and a study can sweep it") {
  const std::string file = write_scratch(
      "pair.json",
      tenants_file({tenant_entry("a", "tensor-loads"), tenant_entry("b", "tensor-loads")}));
  const auto result_of = [](const std::string& workload, const std::string& param) {
    return Json::parse(
        run_program({"run", "generic", workload, "--param", param, "--json", "-"}).out);
  };
  const Json a = result_of(file, "slowdown=true").at("tenants").at("a");
  CHECK(a.at("alone").at("time_ns") == result_of("tensor-loads", "iterations=1").at("time_ns"));
  CHECK(a.at("slowdown").get<double>() ==
        Approx(a.at("time_ns").get<double>() / a.at("alone").at("time_ns").get<double>()));
  CHECK(a.at("slowdown").get<double>() > 1);
  CHECK_FALSE(result_of(file, "slowdown=false").at("tenants").at("a").contains("slowdown"));
  CHECK(result_of(file, "b.params.tiles=1").at("tenants").at("b").at("read_bytes") <
        a.at("read_bytes"));

  const auto sweep = [](const std::string& metric) {
    return run_program({"sweep", "--out", "swept",
                        scratch_json(R"({"config": "generic", "workloads": ["pair.json"],
        "sweep": {"params.a.priority": [0, 1]}, "metrics": [")" +
                                     metric + R"("]})")});
  };
  REQUIRE(sweep("tenants.a.time_ns").status == 0);
  CHECK_THAT(TextFile(scratch_folder() / "swept" / "results.csv").rest(),
             Catch::Contains("tenants.a.time_ns"));
  CHECK_THAT(sweep("tenants.c.time_ns").err, Catch::Contains("unknown metric"));
}

TEST_CASE("tenant files: a cap is named as the bottleneck, and `explain` tries to lift it") {
  const std::string file = write_scratch("capped.json", R"({"tenants": {"slow": {
      "bandwidth": "1 GB/s",
      "workload": {"tensors": {"x": {"shape": [409600], "dtype": "i8"}},
                   "ops": [{"op": "read", "tensor": "x", "core": 0, "size": "4 KiB"}]}}}})");
  const Json result = Json::parse(run_program({"run", "generic", file, "--json", "-"}).out);
  CHECK(result.at("tenants").at("slow").at("bottleneck_cause") == "cap");
  const Outcome outcome = run_program({"explain", "generic", file, "--json", "why.json"});
  CHECK_THAT(outcome.out, Catch::Contains("a tenant's cap"));
  CHECK_THAT(outcome.out, Catch::Contains("without the tenants' caps"));
  CHECK_THAT(outcome.out, Catch::Contains("Next step: --param slow.bandwidth=2GB/s"));
  const Json why = Json::parse(TextFile(scratch_folder() / "why.json").rest());
  CHECK(why.at("bottleneck_cause") == "cap");
  CHECK(why.at("ideal").at(0).at("params") == Json::array({"slow.bandwidth=null"}));
  CHECK(why.at("best").at("speedup").get<double>() == Approx(2).epsilon(0.01));
}

}  // namespace
}  // namespace millrace::test
