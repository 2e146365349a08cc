#include "sim/result/study/compare.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/report/study/compare_report.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

Change named(const std::vector<Change>& changes, const std::string& name) {
  const auto found = std::ranges::find(changes, name, &Change::name);
  REQUIRE(found != changes.end());
  return *found;
}

// A result whose operations are unnamed copies that start at 0.
std::string result_with_ends(const std::vector<int>& ends) {
  std::string ops;
  for (const int end : ends) {
    ops += (ops.empty() ? "" : ",") +
           (R"({"name": "", "op": "copy", "start_ns": 0, "bytes": 1, "end_ns": )" +
            std::to_string(end) + "}");
  }
  return scratch_json(R"({"workload": {}, "config": {}, "time_ns": 9, "ops": [)" + ops + "]}");
}

TEST_CASE("compare: it finds the keys that differ and what they changed") {
  write_study(R"("workloads": [])");
  run_program({"run", "generic", "chase.json", "--json", "a.json"});
  run_program({"run", "generic", "chase.json", "--set", "l2.latency=12cycles", "--param",
               "count=20", "--out", "b"});
  const Comparison found = compare_results(scratch_folder() / "a.json", scratch_folder() / "b");
  REQUIRE(found.config.size() == 1);
  CHECK(named(found.config, "l2.latency").b == MetricValue("12 cycles"));
  CHECK(named(found.workload, "workload.params.count").difference() == 10);
  CHECK(named(found.traffic, "memories.l2.read_bytes").share() == 1);
  CHECK(named(found.latency, "memories.l2.read_latency_ns.p99").difference() == 2);
  CHECK(found.ops.at(0).bytes.difference() == 640);
  CHECK(found.ops[0].duration_ns.difference() == named(found.time, "time_ns").difference());

  const Outcome outcome = run_program({"compare", "a.json", "b", "--out", "both"});
  CHECK(outcome.status == 0);
  CHECK_THAT(
      outcome.out,
      Catch::Matches(R"([^]*l2.latency +10 cycles +12 cycles\n[^]*\ntime_ns [^]*\nchase [^]*)"));
  CHECK_THAT(read_whole(scratch_folder() / "both/compare.csv"),
             Contains("\"traffic\",\"memories.l2.read_bytes\",640,1280,100.0\n"));
  CHECK(run_program({"compare", "a.json", "b", "--json", "-"}).out ==
        read_whole(scratch_folder() / "both/compare.json"));
  CHECK_THAT(run_program({"compare", "a.json", "a.json"}).out,
             Contains("The outcomes are the same"));
}

TEST_CASE("compare: operations of one name pair up in order, and a lone one shows") {
  const Comparison found = compare_results(result_with_ends({5, 6}), result_with_ends({5, 8, 9}));
  REQUIRE(found.ops.size() == 3);
  CHECK_FALSE(found.ops[0].differs());
  CHECK((found.ops[1].name == "copy#2" && found.ops[1].duration_ns.difference() == 2));
  CHECK_FALSE(found.ops[2].duration_ns.a.has_value());
  CHECK_THAT(summary_of(found),
             Catch::Matches(R"([^]*\nOnly in B[^\n]*\ncopy#3 [^]*)") &&
                 Contains("1 of 2 operations kept their duration and bytes, and 1 changed."));
}

TEST_CASE("compare: it sorts the operations, and counts none of one side as changed") {
  // The changes are +5 ns (50%), none, and -20 ns (20%).
  const std::string a = result_with_ends({10, 50, 100, 900});
  const std::string b = result_with_ends({15, 50, 80});
  const auto listed = [&](const char* key, std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"compare", a, b, "--json=-"});
    const Json document = Json::parse(run_program(flags).out);
    std::string text;
    for (const Json& op : document.at("ops")) text += op.at(key).get<std::string>() + " ";
    return text;
  };
  CHECK(listed("status", {}) == "changed same changed only_a ");
  CHECK(listed("name", {"--sort=time"}) == "copy#3 copy copy#2 copy#4 ");
  CHECK(listed("name", {"--sort=percent"}) == "copy copy#3 copy#2 copy#4 ");
  CHECK_THAT(
      run_program({"compare", a, b}).out,
      Catch::Matches(R"([^]*\ncopy#3 [^\n]*-20.0 ns\ncopy [^\n]*\+5.00 ns\n\nOnly in A[^]*)"));
  CHECK(run_program({"compare", a, b, "--sort=size"}).status == 2);
}

TEST_CASE("compare: what is not a result is refused") {
  const std::string sound = result_with_ends({});
  CHECK_THROWS_WITH(compare_results(sound, scratch_json("[]")), Contains("this is not a result"));
  CHECK_THROWS_WITH(compare_results(scratch_json(R"({"time_ns": "soon", "config": {}})"), sound),
                    Contains("time_ns: got \"soon\""));
  CHECK(run_program({"compare", sound, "absent.json"}).status == 2);
}

}  // namespace
}  // namespace millrace::test
