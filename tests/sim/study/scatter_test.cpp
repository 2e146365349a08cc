#include <nlohmann/json.hpp>

#include "sim/result/study/spread.hpp"
#include "tests/sim/study/study_files.hpp"
#include "tests/sim/support/lab.hpp"
#include "tests/sim/support/program.hpp"
#include "tests/sim/support/scratch.hpp"
#include "tests/support/testing.hpp"

namespace millrace::test {
namespace {

using Catch::Contains;

// Two cores stream from DRAM. Whether they meet in its banks depends on the tensors' addresses.
std::string write_two_streams(const std::string& a_at = "", const std::string& b_at = "") {
  return write_scratch(
      "streams.json",
      trace(tensor("a", "262144", "dram", "i8", a_at) + tensor("b", "262144", "dram", "i8", b_at),
            R"({"op": "read", "name": "first", "tensor": "a", "size": 4096},
               {"op": "read", "name": "second", "tensor": "b", "size": 4096, "core": 1})"));
}

nlohmann::json printed_json(std::vector<std::string> words) {
  words.emplace_back("--json=-");
  const Outcome outcome = run_program(words);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

double width_of_time(const nlohmann::json& result) {
  const nlohmann::json& range = result.at("spread").at("time_ns");
  return range.at("max").get<double>() - range.at("min").get<double>();
}

TEST_CASE("scatter: what lies beyond it is the gap between two ranges") {
  const Spread none;
  const Spread low{3, {{"t", {98, 103}}}};
  const Spread high{3, {{"t", {105, 111}}}};
  CHECK(beyond_scatter("t", 100, low, 110, high) == 2);
  CHECK(beyond_scatter("t", 110, high, 100, low) == 2);
  CHECK(beyond_scatter("t", 100, low, 110, {3, {{"t", {103, 111}}}}) == 0);
  // The run without samples gets the other's width of 5.
  CHECK(beyond_scatter("t", 100, low, 107, none) == 2);
  CHECK(beyond_scatter("t", 95, none, 100, low) == 0);
  CHECK(beyond_scatter("t", 100, none, 107, none) == 7);
  CHECK(beyond_scatter("steady", 100, low, 101, high) == 1);
}

TEST_CASE("scatter: samples add a spread, and change no other figure") {
  const std::string streams = write_two_streams();
  const auto plain = printed_json({"run", "generic", streams});
  auto sampled = printed_json({"run", "generic", streams, "--samples=4"});
  CHECK(sampled == printed_json({"run", "generic", streams, "--samples=4", "--jobs=1"}));
  const auto spread = sampled.at("spread");
  CHECK(spread.at("samples") == 4);
  CHECK(width_of_time(sampled) > 0);
  CHECK(spread["time_ns"]["min"] <= plain["time_ns"]);
  CHECK(spread["time_ns"]["max"] >= plain["time_ns"]);
  CHECK(spread.contains("ops.second.duration_ns"));
  CHECK(spread.contains("memories.dram.read_latency_ns.mean"));
  CHECK_FALSE(spread.contains("memories.dram.read_bytes"));
  sampled.erase("spread");
  CHECK(sampled == plain);
  CHECK(printed_json({"run", "generic", streams, "--samples=1"}) == plain);
  CHECK_THAT(run_program({"run", "generic", streams, "--samples=2"}).out,
             Contains("\nScatter over 2 samples: "));
}

TEST_CASE("scatter: a sample moves the refreshes") {
  // The first sample starts 61.8% into HBM2's interval of 3,900 ns, so it refreshes from 1,490 ns
  // for 260. A read at 1,500 ns then waits for 250.
  const std::string read = write_scratch("read.trace", "0x0 READ 1500\n");
  CHECK(width_of_time(printed_json({"run", "generic", read, "--samples=2"})) ==
        Approx(250).margin(2));
}

TEST_CASE("scatter: a sample moves the tensors, unless they are pinned or leave no room") {
  const auto width = [](const std::string& workload) {
    return width_of_time(printed_json(
        {"run", "generic", workload, "--samples=4", "--set=dram.controller.refresh=off"}));
  };
  CHECK(width(write_two_streams()) > 0);
  CHECK(width(write_two_streams(R"("address": 0)", R"("address": 262144)")) == 0);
  CHECK(width(scratch_json(trace(tensor("all", "8589934592", "dram"),
                                 R"({"op": "read", "tensor": "all", "count": 100})"))) == 0);
}

TEST_CASE("scatter: bad input is reported as it is without samples") {
  const std::string too_large =
      scratch_json(trace(tensor("a", "33554432", "l2"), R"({"op": "read", "tensor": "a"})"));
  const Outcome sampled = run_program({"run", "generic", too_large, "--samples=2"});
  CHECK(sampled.status == 2);
  CHECK(sampled.err == run_program({"run", "generic", too_large}).err);
  CHECK(run_program({"run", "generic", write_two_streams(), "--samples=0"}).status == 2);
  CHECK(run_script("ln -s /dev/stdin pipe.json; "
                   "cat streams.json | $millrace run generic pipe.json --samples 2 2>&1 | "
                   "grep -q 'must be a file'") == 0);
}

// In the next tests, a nanosecond of latency is far within the scatter of a run of microseconds,
// and a quarter of the channels is far beyond it.
constexpr const char* slightly_later = "--set=dram.controller.latency=1ns";
constexpr const char* much_slower = "--set=dram.channels=2";

TEST_CASE("scatter: compare marks what lies within it") {
  const std::string streams = write_two_streams();
  run_program({"run", "generic", streams, "--samples=4", "--json=a.json"});
  run_program({"run", "generic", streams, "--samples=4", "--json=b.json", slightly_later});
  run_program({"run", "generic", streams, "--samples=4", "--json=c.json", much_slower});
  CHECK_THAT(
      run_program({"compare", "a.json", "b.json", "--out", "ab"}).out,
      Contains("which is within the scatter") && Catch::Matches(R"([^]*\ntime_ns [^\n]*~[^]*)"));
  CHECK_THAT(read_whole(scratch_folder() / "ab/compare.csv"), Contains(",within_scatter\n"));
  CHECK_THAT(run_program({"compare", "a.json", "c.json"}).out,
             Contains("which is beyond the scatter"));
  const auto near = printed_json({"compare", "a.json", "b.json"});
  CHECK(near["ops"][0]["duration_ns"]["within_scatter"] == true);
  CHECK(printed_json({"compare", "a.json", "c.json"})["time"][0]["within_scatter"] == false);
  for (const auto& change : near.at("other"))
    CHECK_FALSE(change.at("name").get<std::string>().starts_with("spread"));
}

TEST_CASE("scatter: a sweep marks the speed-ups within it, and the ties for first place") {
  write_two_streams();
  write_study(R"("workloads": ["streams.json"], "variants": {"plain": {},
    "later": {"dram.controller.latency": "1 ns"}, "narrow": {"dram.channels": 2}})");
  run_program({"sweep", "study.json", "--out=out"});
  CHECK_FALSE(rows_in("out").at(0).contains("within_scatter"));
  const Outcome outcome = run_program({"sweep", "study.json", "--out=out", "--samples=4"});
  CHECK_THAT(outcome.out,
             Contains("~") && Contains("Within the scatter of the first point: number 2."));
  const std::vector<CsvRow> rows = rows_in("out");
  CHECK(rows.at(0).at("within_scatter").empty());
  CHECK((rows.at(1).at("within_scatter") == "true" && rows[1].at("ties_with_best") == "true"));
  CHECK((rows.at(2).at("within_scatter") == "false" && rows[2].at("ties_with_best") == "false"));
  CHECK(std::stod(rows[0].at("spread.time_ns.min")) < std::stod(rows[0].at("spread.time_ns.max")));
  CHECK(read_whole(scratch_folder() / "out" / rows[0].at("result")) ==
        run_program({"run", "generic", "streams.json", "--samples=4", "--json=-"}).out);
}

TEST_CASE("scatter: explain counts no change within it as a gain") {
  const std::string read = write_scratch("read.trace", "0x0 READ 1500\n");
  const auto found = printed_json({"explain", "generic", read, "--samples=2"});
  // The read takes some 30 ns, so no doubling can gain the 250 that a refresh may cost.
  CHECK(found.at("best").is_null());
  REQUIRE_FALSE(found.at("doubled").empty());
  for (const auto& trial : found["doubled"]) {
    if (trial.at("status") == "ok") CHECK(trial.at("within_scatter") == true);
  }
  CHECK_THAT(run_program({"explain", "generic", read, "--samples=2"}).out,
             Contains("Scatter over 2 samples: ") && Contains("~1.0"));
}

TEST_CASE("scatter: a baseline that has it lets results move within it") {
  write_two_streams();
  write_study(R"("workloads": ["streams.json"])");
  const auto status_of = [](std::vector<std::string> flags) {
    flags.insert(flags.begin(), {"check", "study.json", "--baseline=baseline.json"});
    return run_program(flags).status;
  };
  REQUIRE(status_of({"--update"}) == 0);
  CHECK(status_of({slightly_later}) == 1);
  CHECK(status_of({slightly_later, "--samples=4"}) == 0);
  REQUIRE(status_of({"--update", "--samples=4"}) == 0);
  const std::string baseline = read_whole(scratch_folder() / "baseline.json");
  CHECK_THAT(baseline, Contains("\"spread.samples\": 4,") && Contains("\"spread.time_ns.max\": "));
  CHECK(status_of({slightly_later}) == 0);
  CHECK(status_of({much_slower}) == 1);
  // The samples are run only if a plain run has moved too far.
  CHECK(status_of({"--out=same"}) == 0);
  CHECK_FALSE(rows_in("same").at(0).contains("spread.time_ns.max"));
  CHECK(status_of({"--out=moved", much_slower}) == 1);
  CHECK(rows_in("moved").at(0).contains("spread.time_ns.max"));
  status_of({"--update"});
  CHECK(read_whole(scratch_folder() / "baseline.json") == baseline);
}

}  // namespace
}  // namespace millrace::test
