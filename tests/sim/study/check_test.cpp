#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/places.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

const std::string two_points =
    R"("workloads": ["chase.json"], "sweep": {"params.count": [10, 20]})";

Outcome check(std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"check", "study.json", "--baseline", "baseline.json"});
  return run_program(flags);
}

std::string content_of(const std::string& name) {
  return read_whole(scratch_folder() / name);
}

TEST_CASE("check: only --update writes the baseline") {
  write_study(two_points);
  CHECK(check().status == 2);
  CHECK(check({"--update"}).status == 0);
  const std::string baseline = content_of("baseline.json");
  CHECK_THAT(baseline, Contains("\n    \"chase.json, params.count=10\": {\n") &&
                           Contains("\n      \"memories.l2.read_bytes\": 640,\n"));
  CHECK(check().status == 0);
  CHECK(check({"--set", "l2.latency=11cycles"}).status == 1);
  CHECK(content_of("baseline.json") == baseline);

  write_study(R"("sweep": {"params.count": [20, 10]}, "workloads": ["chase.json"])");
  check({"--update"});
  CHECK(content_of("baseline.json") == baseline);
}

TEST_CASE("check: an exact point and a default one never pass for each other") {
  write_study(two_points);
  check({"--update"});
  const Outcome outcome = check({"--exact", "--tolerance", "50%"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Contains("config.simulation.exact"));
  check({"--exact", "--update"});
  CHECK(check({"--exact"}).status == 0);
  CHECK(check({"--tolerance", "50%"}).status == 1);
}

TEST_CASE("check: it names what moved and by how much, also in JUnit") {
  write_study(two_points);
  check({"--update"});
  const Outcome outcome = check({"--set", "l2.latency=11cycles", "--junit", "junit.xml"});
  // Each read of the chain takes a nanosecond longer.
  CHECK_THAT(outcome.out,
             Catch::Matches(R"([^]*count=10\n  time_ns: \d+ -> \d+ \(\+10, [^]*)"
                            R"(count=20[^]*ops.chase.duration_ns: \d+ -> \d+ \(\+20, [^]*)"));
  CHECK_THAT(outcome.out, !Contains("read_bytes"));
  CHECK_THAT(content_of("junit.xml"), Contains(R"(tests="2" failures="2")") &&
                                          Contains(R"(<failure message="time_ns: )") &&
                                          Contains("-&gt;"));
}

TEST_CASE("check: tolerances hold overall or for a metric, the most specific first") {
  write_study(two_points);
  check({"--update"});
  const auto status_with = [](const std::vector<std::string>& tolerances) {
    std::vector<std::string> flags{"--set", "l2.latency=11cycles"};
    for (const std::string& each : tolerances) flags.insert(flags.end(), {"--tolerance", each});
    return check(flags).status;
  };
  // The latency of L2 itself moves most: from 11 ns to 12, or 9.1%.
  CHECK(status_with({"9.2%"}) == 0);
  CHECK(status_with({"9%"}) == 1);
  CHECK(status_with({"memories.*=1ns", "9%"}) == 0);
  CHECK(status_with({"time_ns=20ns", "50%"}) == 0);
  CHECK(status_with({"time_ns=19ns", "50%"}) == 1);
  CHECK(status_with({"tim_ns=5%"}) == 2);
  CHECK(status_with({"time_ns=5B"}) == 2);
  write_study(two_points + R"(, "tolerance": {"*": "10%"})");
  CHECK(status_with({}) == 0);
  CHECK(status_with({"0"}) == 1);
}

TEST_CASE("check: a budget holds even against an updated baseline") {
  const auto with_budget = [](const std::string& budget) {
    write_study(two_points + R"(, "budgets": [{)" + budget + "}]");
    return check({"--update"});
  };
  CHECK(with_budget(R"("metric": "memories.l2.read_latency_ns.p99", "max": "11 ns")").status == 0);
  const Outcome over =
      with_budget(R"("metric": "memories.l2.read_latency_ns.p99", "max": "0.01 us")");
  CHECK(over.status == 1);
  CHECK_THAT(over.out, Contains("p99 is 11, over its budget of 10"));
  CHECK(check().status == 1);
  const std::string traffic = R"("metric": "memories.l2.read_bytes", "min": "1 KiB")";
  CHECK(with_budget(traffic).status == 1);
  CHECK(with_budget(traffic + R"(, "where": {"params.count": 20})").status == 0);
  CHECK(with_budget(R"("metric": "memories.l3.read_bytes", "max": 1)").status == 2);
}

TEST_CASE("check: a budget may be a power, an energy or an area") {
  const auto outcome_of = [](const std::string& metric, const std::string& most) {
    write_study(two_points + R"(, "budgets": [{"metric": ")" + metric + R"(", "max": ")" + most +
                "\"}]");
    return check({"--update"});
  };
  // The cores of generic alone leak 400 mW, and its die has about 106 mm2.
  CHECK(outcome_of("average_power_w", "0.1 kW").status == 0);
  CHECK_THAT(outcome_of("average_power_w", "250 mW").out, Contains("over its budget of 0.25\n"));
  CHECK_THAT(outcome_of("energy_pj", "2nJ").out, Contains("over its budget of 2000\n"));
  CHECK(std::regex_search(outcome_of("area_mm2", "100 mm2").out,
                          std::regex(R"(area_mm2 is \d+\.\d, over its budget of 100\n)")));
  CHECK_THAT(outcome_of("area_mm2", "100 W").err, Contains("a unit that suits area_mm2"));
}

TEST_CASE("check: --update blames only what fails") {
  write_study(two_points + R"(, "budgets": [{"metric": "time_ns", "max": 1}])");
  const Outcome over = check({"--update", "--junit", "junit.xml"});
  CHECK(over.status == 1);
  CHECK_THAT(over.out, Contains("over its budget of 1\n  this point was added to the baseline") &&
                           !Contains("missing"));
  CHECK_THAT(content_of("junit.xml"), Contains(R"(<failure message="time_ns is )"));

  write_study(R"("workloads": ["chase.json"], "sweep": {"l2": [{}, null]})");
  const Outcome failed = check({"--update"});
  CHECK_THAT(failed.out, Contains("FAILED chase.json, l2=null") && !Contains("missing"));
  CHECK_THAT(failed.err, Contains("for 1 point, so the baseline is left as it was"));
}

TEST_CASE("check: a point or an operation that is missing on either side fails") {
  write_study(two_points);
  check({"--update"});
  write_study(R"("workloads": ["chase.json"], "sweep": {"params.count": [10, 30]})");
  const Outcome outcome = check({"--tolerance", "50%"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Contains("count=30\n  this point is missing from the baseline") &&
                              Contains("count=20\n  this point of the baseline is missing") &&
                              Contains("1 of 3 points passed"));
  write_study(two_points);
  write_scratch("baseline.json",
                boost::replace_all_copy(content_of("baseline.json"), "ops.chase", "ops.old"));
  CHECK_THAT(check().out,
             Contains("ops.old.duration_ns") && Contains("ops.chase.duration_ns: none -> "));
}

TEST_CASE("check: --update replaces neither another file nor a baseline with failed points") {
  write_study(two_points);
  CHECK(run_program({"check", "study.json", "--baseline", "study.json", "--update"}).status == 2);
  write_scratch("baseline.json", "Notes on the points of this study");
  CHECK(check({"--update"}).status == 2);
  CHECK(content_of("baseline.json") == "Notes on the points of this study");
  write_scratch("baseline.json", R"({"version": 1, "points": {"cut sh)");
  CHECK(check({"--update"}).status == 0);
  write_scratch("baseline.json", "<<<<<<< a conflict");
  CHECK(check().status == 2);
  CHECK(check({"--update", "--set", "l2=null"}).status == 1);
  CHECK(content_of("baseline.json") == "<<<<<<< a conflict");
  CHECK(check({"--update"}).status == 0);
}

TEST_CASE("timing baseline: one cycle more in any part fails the check") {
  const std::string setting =
      GENERATE("cores.l1.latency=3cycles", "l2.latency=11cycles", "fabric.latency=9cycles",
               "dma.startup=101cycles", "dram.timing.CL=15", "host.latency=501ns");
  const std::string folder = source_path("tests/timing/");
  const Outcome outcome = run_program({"check", folder + "generic.json", "--baseline",
                                       folder + "baselines/generic.json", "--set", setting});
  INFO(setting);
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, Contains("\n  time_ns: "));
}

}  // namespace
}  // namespace millrace::test
